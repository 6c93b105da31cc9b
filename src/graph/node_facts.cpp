#include "graph/node_facts.h"

#include <algorithm>

namespace litejet::graph {
namespace {

/// Nodes in a free expression, counting each use. Anything larger is worth storing.
constexpr int64_t kMaxFreeCost = 200;

/// Whether only element-wise nodes read each tensor, so that their kernel could make it.
std::vector<bool> find_tail_candidates(const Graph& graph, const std::vector<NodeFacts>& facts) {
  std::vector<bool> candidate(graph.size(), true);
  std::vector<bool> is_reduced(graph.size());
  std::vector<bool> is_term(graph.size());  // of a reduction, by way of one function
  std::vector<std::optional<NodeId>> reader(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    const Node& node = graph[id];
    if (facts[id].is_output) candidate[id] = false;
    const bool passes = node.is<Reshape>() ? candidate[id] || facts[id].is_output
                                           : keeps_positions(node) || broadcast_lines(graph, node);
    for (const NodeId input : node.inputs) {
      if (node.is<Reduce>() || (node.is<Reshape>() && is_reduced[id])) is_reduced[input] = true;
      if (node.is<Map>() && is_reduced[id]) is_term[input] = true;
      // What a norm squares and then scales is stored anyway, so the square need not be.
      const bool is_stored_anyway = is_term[input] && reader[input].value_or(id) != id;
      candidate[input] = candidate[input] && passes && !is_stored_anyway;
      reader[input] = id;
    }
  }
  return candidate;
}

/// Such as a gate and what it gates. In the tail of one, this would make it wait for the other.
bool joins_vector_products(const Graph& graph, const std::vector<NodeFacts>& facts,
                           const Node& node) {
  if (!node.is<Map>() || node.inputs.size() != 2) return false;
  const std::optional<NodeId> a = facts[node.inputs[0]].source;
  const std::optional<NodeId> b = facts[node.inputs[1]].source;
  return a && b && a != b && is_vector_product(graph[*a]) && is_vector_product(graph[*b]) &&
         node.as<Map>().op == ScalarOp::Mul;
}

void find_sources(const Graph& graph, std::vector<NodeFacts>& facts) {
  const std::vector<bool> candidate = find_tail_candidates(graph, facts);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.is_anchor()) facts[id].source = id;
    for (const NodeId input : node.inputs) {
      const std::optional<NodeId> source = facts[input].source;
      if (!source || !candidate[input]) continue;
      const Node& anchor = graph[*source];
      const bool spreads_result =
          anchor.is<Reduce>() && broadcast_lines(graph, node) == reduced_lines(graph, anchor);
      if (keeps_positions(node) || spreads_result)
        facts[id].source = std::max(facts[id].source, source);
    }
    if (joins_vector_products(graph, facts, node)) facts[id].source.reset();
  }
}

void find_free_nodes(const Graph& graph, std::vector<NodeFacts>& facts) {
  std::vector<int64_t> cost(graph.size());
  const auto is_static = [&](NodeId id) { return facts[id].is_free && !facts[id].viewed; };
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    NodeFacts& fact = facts[id];
    const bool needs_memory =
        (fact.is_output && !node.is<Constant>()) || fact.is_updated || is_copy(node);
    if (node.is_given() || node.is<Update>() || node.is_anchor() || needs_memory) continue;
    const bool is_view =
        node.is<Reshape, Strided>() || (node.is<Pad>() && is_static(node.inputs[1]));
    if (!is_view && !std::ranges::all_of(node.inputs, is_static)) continue;
    int64_t total = 1;
    for (const NodeId input : node.inputs) total += cost[input];
    if (total > kMaxFreeCost) continue;

    cost[id] = total;
    fact.is_free = true;
    fact.needs_constants = node.is<Constant>() && node.size() > 1;
    for (const NodeId input : node.inputs) {
      fact.needs_constants = fact.needs_constants || facts[input].needs_constants;
      if (!is_static(input)) fact.viewed = facts[input].viewed.value_or(input);
    }
  }
}

}  // namespace

Lines reduced_lines(const Graph& graph, const Node& reduction) {
  const Shape& shape = graph[reduction.inputs[0]].shape;
  return {shape[0], shape[1], shape[2]};
}

std::optional<Lines> broadcast_lines(const Graph& graph, const Node& node) {
  if (!node.is<Strided>()) return std::nullopt;
  const Shape& input = graph[node.inputs[0]].shape;
  std::vector<bool> is_kept(node.shape.size());
  size_t previous = 0;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    const Strided::Axis& source = node.as<Strided>().axes[axis];
    if (input[axis] == 1) continue;
    if (source.step != 1 || source.from < previous || node.shape[source.from] != input[axis]) {
      return std::nullopt;
    }
    previous = source.from;
    is_kept[source.from] = true;
  }
  Lines lines;
  for (size_t axis = 0; axis < node.shape.size(); ++axis) {
    if (is_kept[axis]) {
      (lines.length == 1 ? lines.outer : lines.inner) *= node.shape[axis];
    } else if (node.shape[axis] > 1) {
      if (lines.inner > 1) return std::nullopt;
      lines.length *= node.shape[axis];
    }
  }
  return lines;
}

std::vector<NodeFacts> gather_facts(const Graph& graph) {
  std::vector<NodeFacts> facts(graph.size());
  for (const NodeId id : graph.outputs()) facts[id].is_output = true;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].is<Update>()) facts[graph[id].inputs[0]].is_updated = true;
    if (!graph[id].is<Loop>()) continue;
    for (const NodeId input : graph[id].inputs) facts[input].is_output = true;
  }
  find_free_nodes(graph, facts);
  find_sources(graph, facts);
  return facts;
}

}  // namespace litejet::graph
