#include "graph/merge.h"

#include <map>
#include <optional>

#include "base/hash.h"

namespace litejet::graph {
namespace {

/// Nothing for a node that is never merged.
std::optional<Hash> fingerprint_of(const Node& node) {
  constexpr size_t kMaxConstantBytes = 64;
  Hash hash;
  if (node.is<Constant>()) {
    if (node.as<Constant>().data.view.size() > kMaxConstantBytes) return std::nullopt;
    hash.add_bytes(node.as<Constant>().data.view);
  } else if (node.is<Map>()) {
    hash.add(node.as<Map>().op);
  } else if (node.is<Cast>()) {
    hash.add(node.as<Cast>());
  } else if (node.is<Strided>()) {
    hash.add_all(node.as<Strided>().axes);
  } else if (node.is<Concat>()) {
    hash.add(node.as<Concat>().axis);
  } else if (!node.is<Reshape, Iota>()) {
    return std::nullopt;
  }
  return hash.add(node.primitive.index()).add(node.type).add_all(node.shape).add_all(node.inputs);
}

}  // namespace

Graph merge_equal_nodes(const Graph& graph) {
  Graph merged;
  Tensors copies;
  std::map<Hash, Tensor> known;
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node node = graph[id];
    for (NodeId& input : node.inputs) input = copies[input].id();
    const std::optional<Hash> identity = fingerprint_of(node);
    const auto found = identity ? known.find(*identity) : known.end();
    copies.push_back(found != known.end() ? found->second : merged.append(std::move(node)));
    if (identity) known.try_emplace(*identity, copies.back());
  }
  for (const NodeId id : graph.outputs()) {
    merged.set_origin(graph[id].origin);
    merged.add_output(copies[id]);
  }
  return merged;
}

}  // namespace litejet::graph
