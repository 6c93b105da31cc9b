#include "graph/legalize.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/integers.h"
#include "graph/node_facts.h"
#include "graph/ops.h"
#include "graph/ordering_stages.h"

namespace litejet::graph {
namespace {

/// A joining kernel reads every part for every element, so few parts are best on any device.
constexpr int kMaxConcatParts = 8;
/// Longer lines are always split, which bounds the loops of one thread.
constexpr int64_t kMaxLineLength = 1 << 16;
/// Elements that one work group reduces in about the time of a dispatch.
constexpr int64_t kElementsPerGroup = 1 << 14;
constexpr int64_t kLinesPerGroup = 16;

Tensor concat_in_stages(Tensors parts, size_t axis, const Limits& limits) {
  const ptrdiff_t most = std::min(limits.max_buffers - 1, kMaxConcatParts);
  while (parts.size() > 1) {
    Tensors joined;
    for (auto first = parts.begin(); first != parts.end();) {
      const auto end = first + std::min(most, parts.end() - first);
      joined.push_back(concat({first, end}, axis));
      first = end;
    }
    parts = std::move(joined);
  }
  return parts.front();
}

/// A few long lines would leave most of the device idle, so their pieces are reduced first.
Tensor reduce_in_stages(ScalarOp op, Tensor lines, const Limits& limits) {
  const int64_t length = lines.size(1);
  const int64_t inner = lines.size(2);
  const int64_t piece = kElementsPerGroup / std::min(inner, kLinesPerGroup);
  const bool fills_device = lines.size(0) * ceil_div(inner, kLinesPerGroup) >= limits.compute_units;
  if (length <= (fills_device ? kMaxLineLength : 2 * piece)) return reduce(op, lines, {1});
  const Tensor fill = scalar(lines.graph(), lines.type(), identity_of(op, lines.type()));
  const Tensor padded = pad_axis(lines, 1, 0, round_up(length, piece) - length, fill);
  const Tensor partial = reduce(op, reshape(padded, {-1, piece, inner}), {1});
  return reduce_in_stages(op, reshape(partial, {lines.size(0), -1, inner}), limits);
}

/// How many of the nodes in use read each node. The caller reads the outputs.
std::vector<int> count_readers(const Graph& graph) {
  std::vector<int> readers(graph.size());
  for (const NodeId id : graph.outputs()) ++readers[id];
  for (NodeId id = graph.size(); id-- > 0;) {
    if (readers[id] == 0) continue;
    for (const NodeId input : graph[id].inputs) ++readers[input];
  }
  return readers;
}

/// The tensors that an Update may write over: earlier updates that nothing else reads, and inputs
/// that only become an output.
std::set<NodeId> find_overwritable(const Graph& graph, const std::vector<int>& readers) {
  std::set<NodeId> overwritable;
  std::set<NodeId> outputs(graph.outputs().begin(), graph.outputs().end());
  for (NodeId id = graph.size(); id-- > 0;) {
    if (!graph[id].is<Update>() || readers[id] == 0) continue;
    const NodeId old = graph[id].inputs[0];
    const bool becomes_output = outputs.contains(id);
    if (readers[old] > 1 ||
        !(graph[old].is<Update>() || (graph[old].is<Input>() && becomes_output)))
      continue;
    overwritable.insert(old);
    if (becomes_output) outputs.insert(old);
  }
  return overwritable;
}

/// A node works in the memory of this many of its first inputs.
size_t count_overwritten(const Node& node) {
  if (node.is<Loop>()) return node.as<Loop>().body->outputs().size();
  return node.is<Update>() ? 1 : 0;
}

/// The nodes of a normalisation that only `result` needs, in order. None if it is no such thing.
std::vector<NodeId> own_normalisation(const Graph& graph, const std::vector<int>& readers,
                                      NodeId result) {
  constexpr size_t kMaxNodes = 48;
  std::map<NodeId, int, std::greater<>> found{{result, readers[result]}};
  std::vector<NodeId> nodes;
  for (const auto& [id, count] : found) {
    const Node& node = graph[id];
    if (count < readers[id] || !node.is<Map, Reshape, Strided, Reduce>()) continue;
    if (nodes.size() == kMaxNodes) return {};
    nodes.insert(nodes.begin(), id);
    for (const NodeId input : node.inputs) ++found[input];
  }
  if (std::ranges::none_of(nodes, [&](NodeId id) { return graph[id].is<Reduce>(); })) return {};
  return nodes;
}

/// A product's operand, with a copy of the normalisation that it shares with other products. Each
/// product can then do that itself, which is quicker than a dispatch for it.
NodeId with_own_normalisation(const Graph& graph, const std::vector<int>& readers, NodeId operand,
                              const Tensors& copies, Graph& legal) {
  std::vector<NodeId> views;
  NodeId shared = operand;
  for (; readers[shared] == 1 && graph[shared].is<Reshape>(); shared = graph[shared].inputs[0])
    views.insert(views.begin(), shared);
  std::vector<NodeId> nodes = own_normalisation(graph, readers, shared);
  if (readers[shared] == 1 || nodes.empty()) return copies[operand].id();
  nodes.insert(nodes.end(), views.begin(), views.end());
  std::map<NodeId, NodeId> clones;
  for (const NodeId id : nodes) {
    Node node = graph[id];
    for (NodeId& input : node.inputs)
      input = clones.contains(input) ? clones[input] : copies[input].id();
    clones[id] = legal.append(std::move(node)).id();
  }
  return clones[operand];
}

}  // namespace

Graph legalize(const Graph& graph, const Limits& limits) {
  const std::vector<int> readers = count_readers(graph);
  const std::set<NodeId> overwritable = find_overwritable(graph, readers);
  Graph legal;
  Tensors copies(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (readers[id] == 0 && !graph[id].is<Input>()) continue;
    Node node = graph[id];
    Tensors inputs;
    for (NodeId& input : node.inputs) {
      inputs.push_back(copies[input]);
      input = copies[input].id();
    }
    legal.set_origin(node.origin);
    if (limits.has_chains && is_vector_product(node) &&
        graph[graph[id].inputs[0]].size() <= kElementsPerGroup)
      node.inputs[0] = with_own_normalisation(graph, readers, graph[id].inputs[0], copies, legal);
    for (size_t i = 0; i < count_overwritten(node); ++i) {
      if (node.is<Update>() && overwritable.contains(graph[id].inputs[0])) continue;
      const Node copy{
          Reshape{}, {node.inputs[i]}, inputs[i].type(), inputs[i].shape(), node.origin};
      node.inputs[i] = legal.append(copy).id();
    }
    if (node.is<Concat>()) {
      copies[id] = concat_in_stages(inputs, node.as<Concat>().axis, limits);
    } else if (node.is<Reduce>()) {
      copies[id] = reduce_in_stages(node.as<Reduce>().op, inputs[0], limits);
    } else if (node.is<Scan, Sort, Scatter>()) {
      copies[id] = ordering_in_stages(node, inputs, limits);
    } else {
      copies[id] = legal.append(std::move(node));
    }
  }
  for (const NodeId id : graph.outputs()) legal.add_output(copies[id]);
  return legal;
}

}  // namespace litejet::graph
