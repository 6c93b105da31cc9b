#include "plan/slots.h"

#include <algorithm>

#include "base/error.h"
#include "plan/copies.h"

namespace litejet {

using graph::NodeId;

MemoryRules memory_rules(const Capabilities& device, const PlanSettings& settings) {
  const int64_t separate_bytes = settings.prefers_small_memory ? 0 : int64_t{1} << 20;
  return {.alignment = device.buffer_alignment,
          .max_block_bytes = device.max_buffer_bytes,
          .max_separate_upload_bytes = device.uploads_faster_apart ? separate_bytes : 0,
          .max_separate_download_bytes = separate_bytes,
          .isolates_slots = settings.debug.isolate_buffers,
          .poisons_scratch = settings.debug.poison};
}

SlotNamer::SlotNamer(const Selection& selection, Plan& plan)
    : graph_(selection.graph), fusion_(selection.fusion), plan_(plan) {}

SlotNamer::SlotNamer(const Selection& body, const graph::Node& loop, SlotNamer& outside)
    : graph_(body.graph), fusion_(body.fusion), plan_(outside.plan_), outside_(&outside) {
  for (size_t i = 0; i < loop.inputs.size(); ++i) {
    const size_t slot = tensors_[graph_.inputs()[i]] = outside.slot_of(loop.inputs[i]);
    if (i < graph_.outputs().size() && is_carried_in_place(body, i))
      tensors_[graph_.outputs()[i]] = slot;
  }
}

Region SlotNamer::region_of(const kernels::Argument& argument) {
  return whole(std::visit([&](const auto& one) { return slot_of(one); }, argument));
}

void SlotNamer::describe_boundary() {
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

size_t SlotNamer::add(Slot slot) {
  require(slot.padded_bytes() <= plan_.rules.max_block_bytes,
          "a tensor of {} bytes exceeds the device's limit of {}", slot.padded_bytes(),
          plan_.rules.max_block_bytes);
  plan_.slots.push_back(std::move(slot));
  return plan_.slots.size() - 1;
}

size_t SlotNamer::slot_of(NodeId id, Slot::Kind kind) {
  const graph::Node& node = graph_[id];
  if (node.is<graph::Carried>())
    return slot_of(graph_[node.inputs[0]].inputs[node.as<graph::Carried>().index]);
  if (!tensors_.contains(id))
    tensors_[id] = add({.bytes = byte_count(fusion_.storage[id], node.size())});
  plan_.slots[tensors_[id]].kind = kind;
  return tensors_[id];
}

size_t SlotNamer::slot_of(const kernels::Weights& weights) {
  if (outside_ != nullptr) return outside_->slot_of(weights);
  if (!weights_.contains(weights.key)) {
    const auto pack = [make = weights.pack](std::span<std::byte> place) {
      const Bytes packed = make();
      require(packed.size() == place.size(), "weights of {} bytes were packed into {}",
              place.size(), packed.size());
      std::ranges::copy(packed, place.begin());
    };
    weights_[weights.key] = add({Slot::Kind::Weights, weights.bytes, weights.key, pack});
  }
  return weights_[weights.key];
}

size_t SlotNamer::slot_of(kernels::Alarm alarm) {
  if (outside_ != nullptr) return outside_->slot_of(alarm);
  if (!alarm_) alarm_ = add({Slot::Kind::Alarm, kAlarmBytes});
  return *alarm_;
}

}  // namespace litejet
