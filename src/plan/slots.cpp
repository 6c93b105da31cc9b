#include "plan/slots.h"

#include <algorithm>
#include <map>

#include "base/error.h"

namespace litejet {
namespace {

using graph::NodeId;

MemoryRules rules_for(const Capabilities& device, const PlanSettings& settings) {
  const int64_t separate_bytes = settings.prefers_small_memory ? 0 : int64_t{1} << 20;
  return {.alignment = device.buffer_alignment,
          .max_block_bytes = device.max_buffer_bytes,
          .max_separate_upload_bytes = device.uploads_faster_apart ? separate_bytes : 0,
          .max_separate_download_bytes = separate_bytes,
          .isolates_slots = settings.debug.isolate_buffers,
          .poisons_scratch = settings.debug.poison};
}

class SlotNamer {
 public:
  SlotNamer(const graph::Graph& graph, const graph::Fusion& fusion, Plan& plan)
      : graph_(graph), fusion_(fusion), plan_(plan) {}

  Region region_of(const kernels::Argument& argument) {
    const size_t slot = std::visit([&](const auto& one) { return slot_of(one); }, argument);
    return {slot, 0, plan_.slots[slot].padded_bytes()};
  }

  void describe_boundary() {
    plan_.inputs.resize(graph_.inputs().size());
    for (const NodeId id : graph_.inputs()) {
      const size_t input = graph_[id].as<graph::Input>().index;
      const auto updated = fusion_.updated_inputs.find(id);
      if (updated != fusion_.updated_inputs.end()) {
        const auto output = std::ranges::find(graph_.outputs(), updated->second);
        plan_.updates.push_back({input, static_cast<size_t>(output - graph_.outputs().begin())});
      } else if (!tensors_.contains(id)) {
        continue;
      }
      plan_.inputs.at(input) = slot_of(id, Slot::Kind::Input);
    }
    for (const NodeId id : graph_.outputs()) {
      Plan::Output& output = plan_.outputs.emplace_back(Plan::Output{.shape = graph_[id].shape});
      if (graph_[id].is<graph::Constant>()) {
        // A copy, since the plan may outlive the model.
        const ByteView data = graph_[id].as<graph::Constant>().data.view;
        output.constant = SharedBytes::take({data.begin(), data.end()});
      } else {
        output.slot = slot_of(id, Slot::Kind::Output);
      }
    }
  }

 private:
  size_t add(Slot slot) {
    require(slot.padded_bytes() <= plan_.rules.max_block_bytes,
            "a tensor of {} bytes exceeds the device's limit of {}", slot.padded_bytes(),
            plan_.rules.max_block_bytes);
    plan_.slots.push_back(std::move(slot));
    return plan_.slots.size() - 1;
  }

  size_t slot_of(NodeId id, Slot::Kind kind = Slot::Kind::Scratch) {
    if (!tensors_.contains(id))
      tensors_[id] = add({.bytes = byte_count(fusion_.storage[id], graph_[id].size())});
    plan_.slots[tensors_[id]].kind = kind;
    return tensors_[id];
  }

  size_t slot_of(const kernels::Weights& weights) {
    if (!weights_.contains(weights.key)) {
      weights_[weights.key] = add({Slot::Kind::Weights, weights.bytes, weights.key,
                                   [pack = weights.pack] { return SharedBytes::take(pack()); }});
    }
    return weights_[weights.key];
  }

  size_t slot_of(kernels::Alarm /*alarm*/) {
    if (!alarm_) alarm_ = add({Slot::Kind::Alarm, kAlarmBytes});
    return *alarm_;
  }

  const graph::Graph& graph_;
  const graph::Fusion& fusion_;
  Plan& plan_;
  std::map<NodeId, size_t> tensors_;
  std::map<Hash, size_t> weights_;
  std::optional<size_t> alarm_;
};

}  // namespace

void name_slots(const graph::Graph& graph, const graph::Fusion& fusion,
                const std::vector<ChosenKernel>& kernels, const Capabilities& device,
                const PlanSettings& settings, Plan& plan) {
  plan.rules = rules_for(device, settings);
  SlotNamer namer(graph, fusion, plan);
  for (size_t step = 0; step < kernels.size(); ++step) {
    for (const kernels::Argument& argument : kernels[step].arguments)
      plan.dispatches[step].arguments.push_back(namer.region_of(argument));
  }
  namer.describe_boundary();
}

}  // namespace litejet
