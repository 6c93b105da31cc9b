#include "plan/executable.h"

#include <algorithm>

#include "base/error.h"
#include "plan/timing.h"

namespace litejet {

Executable::Executable(Plan plan, Device& device, Programs programs)
    : plan_(std::move(plan)),
      device_(device),
      programs_(std::move(programs)),
      check_results_(plan_.checks.size()),
      device_inputs_(plan_.commands.inputs.size()),
      device_outputs_(plan_.commands.outputs.size()) {
  if (!plan_.commands.dispatches.empty()) recording_ = device.record(plan_.commands, programs_);
  for (Block& block : plan_.commands.blocks) block.contents = {};
  plan_.sources.clear();
}

void Executable::rehearse() {
  if (!recording_) return;
  int64_t largest = 0;
  for (const Region& region : plan_.commands.inputs) largest = std::max(largest, region.bytes);
  for (const Region& region : plan_.commands.outputs) largest = std::max(largest, region.bytes);
  Bytes zeros(static_cast<size_t>(largest));
  std::ranges::fill(device_inputs_, zeros.data());
  std::ranges::fill(device_outputs_, zeros.data());
  recording_->run(device_inputs_, device_outputs_, Wait::Block);
}

std::vector<double> Executable::profile() const {
  std::vector<double> times;
  for (const Dispatch& dispatch : plan_.commands.dispatches)
    times.push_back(time_dispatch(device_, dispatch, programs_[dispatch.program]));
  return times;
}

void Executable::bind(const BoundBuffers& buffers) {
  BoundBuffers used;
  for (const size_t input : plan_.inputs) used.push_back(buffers[input]);
  const size_t outputs = plan_.outputs.size() - check_results_.size();
  for (size_t i = 0; i < plan_.outputs.size(); ++i) {
    const auto buffer = i < outputs ? buffers[buffers.size() - outputs + i] : std::nullopt;
    if (!plan_.outputs[i].constant) used.push_back(buffer);
    require(!plan_.outputs[i].constant || !buffer,
            "a bound output is known before the call, so the device never computes it");
  }
  if (bound_ && bound_->try_rebind(used)) return;
  bound_.reset();
  if (recording_ && std::ranges::any_of(used, [](const auto& entry) { return entry.has_value(); }))
    bound_.emplace(device_, plan_.commands, programs_, *recording_, used);
}

bool Executable::run(std::span<const void* const> inputs, std::span<void* const> outputs,
                     Wait wait) {
  for (size_t i = 0; i < device_inputs_.size(); ++i) device_inputs_[i] = inputs[plan_.inputs[i]];
  const auto target = [&](size_t i) -> void* {
    return i < outputs.size() ? outputs[i] : &check_results_[i - outputs.size()];
  };
  auto next = device_outputs_.begin();
  for (size_t i = 0; i < plan_.outputs.size(); ++i) {
    if (!plan_.outputs[i].constant) *next++ = target(i);
  }
  if (recording_ && !(bound_ ? bound_->run(device_inputs_, device_outputs_, wait)
                             : recording_->run(device_inputs_, device_outputs_, wait)))
    return false;
  for (size_t i = 0; i < plan_.outputs.size(); ++i) {
    if (const std::optional<SharedBytes>& constant = plan_.outputs[i].constant)
      std::ranges::copy(constant->view, static_cast<std::byte*>(target(i)));
  }
  for (size_t i = 0; i < check_results_.size(); ++i)
    require(check_results_[i] != 0, "{}", plan_.checks[i]);
  return true;
}

}  // namespace litejet
