#pragma once

#include <map>

#include "plan/chosen_kernel.h"
#include "plan/selection.h"

namespace litejet {

MemoryRules memory_rules(const Capabilities& device, const PlanSettings& settings);

/// Adds slots to a plan for the tensors of one graph, as kernels first name them.
class SlotNamer {
 public:
  SlotNamer(const Selection& selection, Plan& plan);
  /// For the body of `loop`, whose inputs are in the slots that `outside` has for them.
  SlotNamer(const Selection& body, const graph::Node& loop, SlotNamer& outside);

  Region region_of(const kernels::Argument& argument);
  Region add_scratch(int64_t bytes) { return whole(add({.bytes = bytes})); }
  /// Fills in the plan's inputs, outputs and updates. Call it last.
  void describe_boundary();

 private:
  Region whole(size_t slot) const { return {slot, 0, plan_.slots[slot].padded_bytes()}; }
  size_t add(Slot slot);
  size_t slot_of(graph::NodeId id, Slot::Kind kind = Slot::Kind::Scratch);
  size_t slot_of(const kernels::Weights& weights);
  size_t slot_of(kernels::Alarm alarm);

  const graph::Graph& graph_;
  const graph::Fusion& fusion_;
  Plan& plan_;
  SlotNamer* outside_ = nullptr;  ///< The outermost one names the weights and the alarm
  std::map<graph::NodeId, size_t> tensors_;
  std::map<Hash, size_t> weights_;
  std::optional<size_t> alarm_;
};

}  // namespace litejet
