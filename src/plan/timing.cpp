#include "plan/timing.h"

#include <algorithm>
#include <chrono>

#include "base/integers.h"

namespace litejet {
namespace {

constexpr int64_t kMoreThanAnyCache = int64_t{1} << 27;
constexpr int64_t kFewestRepeats = 32;
constexpr int64_t kMostRepeats = 256;
/// Beside this much work, a launch and a wait hardly count.
constexpr double kEnoughCycles = 4e6;
constexpr int kRuns = 4;

double best_microseconds(Recording& recording) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double, std::micro> best = Clock::duration::max();
  for (int run = 0; run < kRuns; ++run) {
    const Clock::time_point start = Clock::now();
    recording.run({.wait = Wait::Spin});
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  return best.count();
}

}  // namespace

DispatchTimer::DispatchTimer(Device& device, int64_t all_weight_bytes)
    : device_(device),
      walked_bytes_(device.capabilities().runs_on_cpu
                        ? 0
                        : std::min({all_weight_bytes, kMoreThanAnyCache,
                                    device.capabilities().max_buffer_bytes})) {}

double DispatchTimer::time(Dispatch dispatch, std::span<const size_t> weights,
                           const std::shared_ptr<Program>& program) {
  const bool is_cpu = device_.capabilities().runs_on_cpu;
  const auto aligned = [&](size_t argument) {
    return round_up(dispatch.arguments[argument].bytes, device_.capabilities().buffer_alignment);
  };
  int64_t stride = 0;
  for (const size_t argument : weights) stride += aligned(argument);
  const int64_t copies = stride > 0 ? walked_bytes_ / stride : 0;
  if (copies < 2) weights = {};

  Commands commands;
  std::vector<std::shared_ptr<Memory>> scratch;
  for (size_t i = 0; i < dispatch.arguments.size(); ++i) {
    if (std::ranges::count(weights, i) > 0) continue;
    Region& argument = dispatch.arguments[i];
    argument = {commands.blocks.size(), 0, argument.bytes};
    // A CPU is slow on the subnormal numbers that stray bytes can be.
    const Bytes zeros(is_cpu ? static_cast<size_t>(argument.bytes) : 0);
    scratch.push_back(device_.allocate(argument.bytes, is_cpu ? zeros.data() : nullptr));
    commands.blocks.push_back(scratch.back()->buffer());
  }
  if (!weights.empty()) {
    if (!walked_) walked_ = device_.allocate(walked_bytes_, nullptr);
    commands.blocks.push_back(walked_->buffer());
  }
  dispatch.program = 0;
  // More repeats are only of use where they can outgrow a cache.
  const int64_t most = walked_bytes_ == kMoreThanAnyCache ? kMostRepeats : kFewestRepeats;
  const auto enough = static_cast<int64_t>(kEnoughCycles / (dispatch.estimated_cycles + 1)) + 1;
  const int64_t repeats = is_cpu ? 1 : std::min(enough, std::clamp(copies, kFewestRepeats, most));
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    int64_t offset = weights.empty() ? 0 : repeat % copies * stride;
    for (const size_t i : weights) {
      dispatch.arguments[i] = {commands.blocks.size() - 1, offset, dispatch.arguments[i].bytes};
      offset += aligned(i);
    }
    commands.dispatches.push_back(dispatch);
  }
  return best_microseconds(*device_.record(commands, {program})) / static_cast<double>(repeats);
}

}  // namespace litejet
