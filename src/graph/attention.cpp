#include "graph/attention.h"

#include <algorithm>
#include <cmath>

#include "graph/feeds.h"

namespace litejet::graph {
namespace {

class Matcher {
 public:
  explicit Matcher(const Graph& graph) : graph_(graph) {}

  NodeId reshaped(NodeId id) const {
    while (graph_[id].is<Reshape>()) id = graph_[id].inputs[0];
    return id;
  }

  /// The operand of a Map or a Reduce of `op`, looking through reshapes on both sides.
  std::optional<NodeId> operand(std::optional<NodeId> id, ScalarOp op, size_t position = 0) const {
    if (!id) return std::nullopt;
    const Node& node = graph_[reshaped(*id)];
    const bool matches = (node.is<Map>() && node.as<Map>().op == op) ||
                         (node.is<Reduce>() && node.as<Reduce>().op == op);
    if (!matches || position >= node.inputs.size()) return std::nullopt;
    return reshaped(node.inputs[position]);
  }

  std::optional<NodeId> broadcast(std::optional<NodeId> id) const {
    if (!id || !graph_[*id].is<Strided>()) return std::nullopt;
    return reshaped(graph_[*id].inputs[0]);
  }

  /// Whether `id` is computed from `anchor`. Only nodes after it can be.
  bool follows(NodeId id, NodeId anchor) const {
    std::set<NodeId> open{id};
    while (!open.empty() && *open.rbegin() > anchor) {
      const Node& node = graph_[open.extract(std::prev(open.end())).value()];
      open.insert(node.inputs.begin(), node.inputs.end());
    }
    return open.contains(anchor);
  }

  /// The value of all its elements, if they are known to be equal.
  std::optional<double> uniform(NodeId id) const {
    while (graph_[id].is<Reshape, Strided>()) id = graph_[id].inputs[0];
    if (const auto condition = operand(id, ScalarOp::Select)) {
      const std::optional<double> holds = uniform(*condition);
      return holds ? uniform(graph_[id].inputs[*holds != 0 ? 1 : 2]) : std::nullopt;
    }
    const Node& node = graph_[id];
    if (!node.is<Constant>()) return std::nullopt;
    const auto at = [&](int64_t i) {
      return read_element(node.type, node.as<Constant>().data.view, i);
    };
    for (int64_t i = 1, size = node.size(); i < size; ++i) {
      if (at(i).bits != at(0).bits) return std::nullopt;
    }
    return at(0).number();
  }

  /// What `anchor` is multiplied by to give `id`, if that is all.
  std::optional<double> gain(NodeId id, NodeId anchor) const {
    if (reshaped(id) == anchor) return 1;
    const Node& node = graph_[reshaped(id)];
    if (!node.is<Map>() || node.inputs.size() != 2) return std::nullopt;
    const size_t scored = follows(node.inputs[0], anchor) ? 0 : 1;
    const std::optional<double> other = uniform(node.inputs[1 - scored]);
    const std::optional<double> inner = other ? gain(node.inputs[scored], anchor) : std::nullopt;
    if (!inner) return std::nullopt;
    const ScalarOp op = node.as<Map>().op;
    if (op == ScalarOp::Mul) return *inner * *other;
    if (op == ScalarOp::Div && scored == 0) return *inner / *other;
    return op == ScalarOp::Add && *other == 0 ? inner : std::nullopt;
  }

 private:
  const Graph& graph_;
};

std::optional<double> softmax_beta(const Graph& graph, const Group& softmax, NodeId logits) {
  const Matcher match(graph);
  const auto powers = match.operand(softmax.root, ScalarOp::Mul);
  const auto inverse = match.broadcast(match.operand(softmax.root, ScalarOp::Mul, 1));
  const auto sum = match.operand(inverse, ScalarOp::Reciprocal);
  const auto exponents = match.operand(powers, ScalarOp::Exp);
  const auto differences = match.operand(exponents, ScalarOp::Mul);
  const auto beta = match.broadcast(match.operand(exponents, ScalarOp::Mul, 1));
  const auto largest = match.broadcast(match.operand(differences, ScalarOp::Sub, 1));
  const bool matches = beta && graph[*beta].is<Constant>() && graph[*beta].size() == 1 && sum &&
                       largest && softmax.anchors == std::vector{*largest, *sum} &&
                       match.operand(sum, ScalarOp::Add) == powers &&
                       match.operand(largest, ScalarOp::Max) == logits &&
                       match.operand(differences, ScalarOp::Sub) == logits;
  if (!matches) return std::nullopt;
  return read_element(graph[*beta].type, graph[*beta].as<Constant>().data.view, 0).number();
}

}  // namespace

std::optional<Attention> find_attention(const Graph& graph, const Group& scores,
                                        const Group& softmax, const Group& values) {
  const auto is_product = [&](const Group& group) {
    return group.anchors.size() == 1 && graph[group.anchors[0]].is<MatMul>();
  };
  if (!is_product(scores) || !is_product(values)) return std::nullopt;
  const Matcher match(graph);
  const NodeId logits = match.reshaped(scores.root);
  const Shape& shape = graph[scores.anchors[0]].shape;
  const std::optional<double> beta = softmax_beta(graph, softmax, logits);
  if (!beta || !(*beta > 0) || graph[graph[values.anchors[0]].inputs[0]].shape != shape ||
      graph[graph[softmax.anchors[0]].inputs[0]].shape[1] != shape[2])
    return std::nullopt;

  Attention attention{scores.anchors[0], values.anchors[0], *beta};
  if (const auto gain = match.gain(logits, scores.anchors[0]); gain > 0 && gain < HUGE_VAL) {
    attention.gain = gain;
    return attention;
  }
  const Node& last = graph[logits];
  const auto is_scored = [&](NodeId id) { return match.follows(id, scores.anchors[0]); };
  if (last.is<Map>() && std::ranges::count_if(last.inputs, is_scored) == 1) {
    attention.masked_operand =
        static_cast<size_t>(std::ranges::find_if(last.inputs, is_scored) - last.inputs.begin());
    const ScalarOp op = last.as<Map>().op;
    if (op == ScalarOp::Add || (op == ScalarOp::Select && attention.masked_operand > 0))
      attention.masking = logits;
    if (op == ScalarOp::Select && last.as<Map>().bounds_keys)
      attention.ends = graph[last.inputs[0]].inputs[1];
  }
  return attention;
}

std::vector<Attention> find_all_attention(const Graph& graph, const Fusion& fusion) {
  const auto feeds = find_feeds(graph, fusion);
  const std::vector<Group>& groups = fusion.groups;
  std::vector<Attention> all;
  for (size_t last = 0; last < feeds.size(); ++last) {
    const std::optional<Feed> softmax = feeds[last];
    const std::optional<Feed> scores = softmax ? feeds[softmax->group] : std::nullopt;
    if (!softmax || !scores) continue;
    if (const auto found =
            find_attention(graph, groups[scores->group], groups[softmax->group], groups[last]))
      all.push_back(*found);
  }
  return all;
}

}  // namespace litejet::graph
