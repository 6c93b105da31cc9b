#include "kernels/cost_model.h"

#include <algorithm>

#include "base/integers.h"

namespace litejet::kernels {
namespace {

// A typical compute unit.
constexpr int64_t kTypicalSubgroup = 32;
constexpr int64_t kResidentThreads = 2048;
constexpr int64_t kResidentGroups = 32;
constexpr int64_t kRegisters = 65536;
constexpr int64_t kMaxThreadRegisters = 224;
constexpr double kIssuesPerCycle = 3;
constexpr double kCyclesPerLoneInstruction = 2;
constexpr double kRoundTripCycles = 450;
constexpr double kNearBytesPerCycle = 128;
constexpr double kFarBytesPerCycle = 32;
constexpr double kGroupStartCycles = 40;

}  // namespace

bool fits(const Work& work, const Capabilities& device) {
  return work.threads <= device.max_threads && work.shared_bytes <= device.max_shared_bytes &&
         work.registers <= std::min(kMaxThreadRegisters, kRegisters / work.threads);
}

int64_t spare_registers(const Work& work, const Capabilities& device) {
  const int64_t threads = work.threads * ceil_div(work.groups, device.compute_units);
  return std::max<int64_t>(0, std::min(kMaxThreadRegisters, kRegisters / threads) - work.registers);
}

double estimate_cycles(const Work& work, const Capabilities& device) {
  const auto per_unit = static_cast<double>(ceil_div(work.groups, device.compute_units));
  const int64_t subgroups = ceil_div(work.threads, kTypicalSubgroup);
  const double issue =
      per_unit * static_cast<double>(subgroups) * work.instructions / kIssuesPerCycle;
  if (device.runs_on_cpu) return issue + per_unit * kGroupStartCycles;

  const int64_t threads = subgroups * kTypicalSubgroup;
  const int64_t resident = std::max<int64_t>(
      1, std::min({kResidentGroups, kResidentThreads / threads,
                   kRegisters / (work.registers * threads),
                   device.max_shared_bytes / std::max<int64_t>(work.shared_bytes, 1)}));
  const auto waves = static_cast<double>(ceil_div(work.groups, device.compute_units * resident));
  const double latency =
      waves * (work.round_trips * kRoundTripCycles + work.instructions * kCyclesPerLoneInstruction);
  const double near =
      per_unit * static_cast<double>(work.threads) * work.thread_bytes / kNearBytesPerCycle;
  const double far = per_unit * work.group_bytes / kFarBytesPerCycle;
  // The limits overlap, but never perfectly.
  const double longest = std::max({latency, issue, near, far});
  return (longest + latency + issue + near + far) / 2 + per_unit * kGroupStartCycles;
}

}  // namespace litejet::kernels
