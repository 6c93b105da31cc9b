#include "kernels/cost_model.h"

#include <algorithm>

#include "base/integers.h"

namespace litejet::kernels {

bool fits(const Work& work, const Capabilities& device) {
  const ComputeUnit& unit = device.unit;
  return work.threads <= device.max_threads && work.shared_bytes <= device.max_shared_bytes &&
         work.registers <= std::min(unit.max_thread_registers, unit.registers / work.threads);
}

int64_t spare_registers(const Work& work, const Capabilities& device) {
  const ComputeUnit& unit = device.unit;
  const int64_t threads = work.threads * ceil_div(work.groups, device.compute_units);
  return std::max<int64_t>(
      0, std::min(unit.max_thread_registers, unit.registers / threads) - work.registers);
}

double estimate_cycles(const Work& work, const Capabilities& device) {
  const ComputeUnit& unit = device.unit;
  const auto per_unit = static_cast<double>(ceil_div(work.groups, device.compute_units));
  const int64_t subgroups = ceil_div(work.threads, kTypicalSubgroup);
  const double issue =
      per_unit * static_cast<double>(subgroups) * work.instructions / unit.issues_per_cycle;
  if (device.runs_on_cpu) return issue + per_unit * unit.group_start_cycles;

  const int64_t threads = subgroups * kTypicalSubgroup;
  const int64_t resident = std::max<int64_t>(
      1, std::min({unit.resident_groups, unit.resident_threads / threads,
                   unit.registers / (work.registers * threads),
                   device.max_shared_bytes / std::max<int64_t>(work.shared_bytes, 1)}));
  const auto waves = static_cast<double>(ceil_div(work.groups, device.compute_units * resident));
  const double latency = waves * (work.round_trips * unit.round_trip_cycles +
                                  work.instructions * unit.lone_instruction_cycles);
  const double near =
      per_unit * static_cast<double>(work.threads) * work.thread_bytes / unit.near_bytes_per_cycle;
  const double far = per_unit * work.group_bytes / unit.far_bytes_per_cycle;
  // The limits overlap, but never perfectly.
  const double longest = std::max({latency, issue, near, far});
  return (longest + latency + issue + near + far) / 2 + per_unit * unit.group_start_cycles;
}

}  // namespace litejet::kernels
