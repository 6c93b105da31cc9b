#include "graph/counters.h"

#include <algorithm>
#include <array>
#include <set>

#include "graph/loop_body.h"

namespace litejet::graph {
namespace {

/// Runs the part of a loop that one condition depends on.
class Counters {
 public:
  Counters(const std::vector<Carry>& carries, const Graph& graph)
      : carries_(carries),
        graph_(graph),
        varies_(carries.empty() ? std::vector<bool>(graph.size()) : find_varying(carries)),
        values_(graph.size()) {}

  /// False if the condition depends on data.
  bool follow(Tensor condition) {
    std::set<NodeId> seen;
    for (Tensors pending{condition}; !pending.empty();) {
      const Tensor tensor = pending.back();
      pending.pop_back();
      if (seen.insert(tensor.id()).second && !admit(tensor, pending)) return false;
    }
    std::ranges::sort(computed_);
    return true;
  }

  bool holds_in_this_step(Tensor condition) {
    for (const NodeId id : computed_) values_[id] = compute(graph_[id]);
    return values_[condition.id()].bits != 0;
  }

  void advance() {
    for (auto& [carry, next] : counters_) next = values_[carry->next.id()];
    for (const auto& [carry, next] : counters_) values_[carry->current.id()] = next;
  }

 private:
  bool start_from(NodeId id, Tensor source) {
    const std::optional<std::vector<Scalar>> known = known_values(source);
    if (known) values_[id] = known->front();
    return known.has_value();
  }

  bool admit(Tensor tensor, Tensors& pending) {
    const Node& node = tensor.node();
    if (node.size() != 1 || node.type != full_type(scalar_type(node.type))) return false;
    if (!varies_[tensor.id()]) return start_from(tensor.id(), tensor);
    for (const Carry& carry : carries_) {
      if (carry.current.id() != tensor.id()) continue;
      counters_.emplace_back(&carry, Scalar());
      pending.push_back(carry.next);
      return start_from(tensor.id(), carry.initial);
    }
    for (const NodeId input : node.inputs) pending.emplace_back(&tensor.graph(), input);
    computed_.push_back(tensor.id());
    return node.is<Map, Reshape>() || (node.is<Cast>() && !node.as<Cast>().keeps_bits);
  }

  Scalar compute(const Node& node) const {
    if (!node.is<Map>()) return convert(values_[node.inputs[0]], scalar_type(node.type));
    std::array<Scalar, 3> operands;
    for (size_t i = 0; i < node.inputs.size(); ++i) operands.at(i) = values_[node.inputs[i]];
    return evaluate(node.as<Map>().op, std::span(operands).first(node.inputs.size()));
  }

  const std::vector<Carry>& carries_;
  const Graph& graph_;
  std::vector<bool> varies_;
  std::vector<Scalar> values_;
  std::vector<NodeId> computed_;
  std::vector<std::pair<const Carry*, Scalar>> counters_;  ///< With room for the next value
};

}  // namespace

std::optional<int64_t> count_steps_that_keep(const std::vector<Carry>& carries, Tensor condition,
                                             int64_t most) {
  Counters counters(carries, condition.graph());
  if (!counters.follow(condition)) return std::nullopt;
  int64_t steps = 0;
  for (; steps < most && counters.holds_in_this_step(condition); ++steps) counters.advance();
  return steps;
}

}  // namespace litejet::graph
