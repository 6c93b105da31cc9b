#include "plan/timing.h"

#include <algorithm>
#include <chrono>

namespace litejet {

double time_dispatch(Device& device, Dispatch dispatch, const std::shared_ptr<Program>& program) {
  using Clock = std::chrono::steady_clock;
  const bool is_cpu = device.capabilities().runs_on_cpu;
  Commands commands;
  std::vector<std::shared_ptr<Memory>> scratch;
  for (Region& argument : dispatch.arguments) {
    argument = {commands.blocks.size(), 0, argument.bytes};
    // A CPU is slow on the subnormal numbers that stray bytes can be.
    const Bytes zeros(is_cpu ? static_cast<size_t>(argument.bytes) : 0);
    scratch.push_back(device.allocate(argument.bytes, is_cpu ? zeros.data() : nullptr));
    commands.blocks.push_back(scratch.back()->buffer());
  }
  dispatch.program = 0;
  const size_t repeats = is_cpu ? 1 : 32;
  commands.dispatches.assign(repeats, dispatch);
  const std::unique_ptr<Recording> recording = device.record(commands, {program});
  std::chrono::duration<double, std::micro> best = Clock::duration::max();
  for (int run = 0; run < 4; ++run) {
    const Clock::time_point start = Clock::now();
    recording->run({.wait = Wait::Spin});
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  return best.count() / static_cast<double>(repeats);
}

}  // namespace litejet
