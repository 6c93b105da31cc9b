#include "cache/consistency.h"

#include <algorithm>
#include <set>

#include "device/replay.h"

namespace litejet {
namespace {

bool has_sound_boundary(const Plan& plan) {
  std::set<size_t> inputs;
  for (size_t position = 0; position < plan.positions(); ++position) {
    const std::optional<size_t> slot = plan.slot_at(position);
    if (!slot) continue;
    const bool is_input = position < plan.inputs.size();
    if (*slot >= plan.slots.size() || (is_input && !inputs.insert(*slot).second) ||
        plan.slots[*slot].kind != (is_input ? Slot::Kind::Input : Slot::Kind::Output))
      return false;
  }
  const auto is_sound = [&](const Plan::Update& update) {
    if (update.input >= plan.inputs.size() || update.output >= plan.outputs.size()) return false;
    const std::optional<size_t> from = plan.slot_at(update.input);
    const std::optional<size_t> to = plan.slot_at(plan.inputs.size() + update.output);
    return from && to && plan.slots[*from].bytes == plan.slots[*to].bytes &&
           update.output + plan.checks.size() < plan.outputs.size();
  };
  return plan.checks.size() <= plan.outputs.size() && std::ranges::all_of(plan.updates, is_sound);
}

bool can_launch(const Source& source, size_t arguments) {
  return std::ranges::all_of(source.views, [&](const TensorView& view) {
    return static_cast<size_t>(view.buffer) < arguments && view.element_bytes > 0 &&
           static_cast<size_t>(view.rank) <= TensorView::kMaxRank;
  });
}

bool are_runnable(const std::vector<Dispatch>& dispatches, const Plan& plan) {
  return std::ranges::all_of(dispatches, [&](const Dispatch& dispatch) {
    const size_t arguments = dispatch.arguments.size();
    const bool is_whole = dispatch.is_loop()
                              ? arguments >= 2 && are_runnable(dispatch.body, plan)
                              : dispatch.program < plan.sources.size() && dispatch.body.empty() &&
                                    can_launch(plan.sources[dispatch.program], arguments);
    return is_whole &&
           std::ranges::all_of(dispatch.written, [&](size_t i) { return i < arguments; });
  });
}

}  // namespace

bool is_consistent(const Plan& plan) {
  constexpr int64_t kMaxAlignment = 1 << 20;
  return plan.rules.alignment > 0 && plan.rules.alignment <= kMaxAlignment &&
         plan.steps.size() == kernels_of(plan.dispatches).size() &&
         are_runnable(plan.dispatches, plan) && are_runnable(plan.copies, plan) &&
         has_sound_boundary(plan);
}

}  // namespace litejet
