#include "interpreted_graph.h"

#include "base/integers.h"
#include "base/text.h"
#include "device/device.h"
#include "kernels/chain.h"

namespace litejet {

Fused::Fused(const graph::Graph& given, const Capabilities& capabilities, bool allows_halves)
    : device(capabilities),
      graph(legalize(given, {device.max_buffers, device.compute_units})),
      fusion(fuse(graph, {device.max_buffers, device.compute_units}, allows_halves)) {
  for (const graph::Group& group : fusion.groups) tasks.push_back({graph, fusion, group, device});
}

kernels::Schedules Fused::endings(size_t links, std::string_view wanted) const {
  std::vector<kernels::Link> chain;
  for (const kernels::Task& task : std::span(tasks).last(links)) chain.push_back({task});
  kernels::Schedules schedules = links == 1 ? schedules_for(tasks.back()) : chain_schedules(chain);
  std::erase_if(schedules, [&](const auto& one) { return !contains(one.description, wanted); });
  return schedules;
}

Outcome Fused::run(std::span<const kernels::BuiltKernel> built,
                   const std::vector<Bytes>& inputs) const {
  std::map<graph::NodeId, Bytes> tensors;
  for (size_t i = 0; i < inputs.size(); ++i) tensors[graph.inputs()[i]] = inputs[i];
  Bytes alarm(kAlarmBytes);
  for (const kernels::BuiltKernel& one : built) {
    std::deque<Bytes> packed;
    std::vector<std::span<std::byte>> arguments;
    for (const kernels::Argument& argument : one.arguments) {
      if (const auto* id = std::get_if<graph::NodeId>(&argument)) {
        const int64_t bytes = byte_count(fusion.storage[*id], graph[*id].size());
        tensors[*id].resize(static_cast<size_t>(round_up(bytes, shader::kWidestAccess)),
                            std::byte{0xFF});
        arguments.emplace_back(tensors[*id]);
      } else if (const auto* constant = std::get_if<kernels::Weights>(&argument)) {
        arguments.emplace_back(packed.emplace_back(constant->pack()));
      } else {
        arguments.emplace_back(alarm);
      }
    }
    shader::interpret(one.kernel, one.kernel.groups, arguments);
  }
  Outcome outcome;
  const graph::NodeId output = graph.outputs()[0];
  for (int64_t i = 0; i < graph[output].size(); ++i)
    outcome.values.push_back(read_element(graph[output].type, tensors[output], i).number());
  outcome.has_overflowed = alarm[0] != std::byte{0};
  return outcome;
}

}  // namespace litejet
