#include "import/partition.h"

#include <algorithm>

#include "graph/caches.h"
#include "import/limits.h"
#include "import/scope.h"
#include "import/shape_operands.h"

namespace litejet::import {

Partition::Partition(Ops ops, std::vector<int> outputs)
    : ops_(std::move(ops)), outputs_(std::move(outputs)), variables_(ops_) {
  const ShapeSources sources(ops_);
  has_live_outputs_ =
      std::ranges::any_of(outputs_, [&](int x) { return sources.live.contains(x); });
  std::set<int> seen;
  for (const auto& op : ops_) {
    ops_by_node_[op->index()] = op.get();
    for (const std::optional<TensorInfo>& input : op->inputs()) {
      if (!input || input->constant || !seen.insert(input->index).second) continue;
      inputs_.push_back({input->index, input->type, sources.deciding.contains(input->index)});
    }
    for (const TensorInfo& output : op->outputs()) {
      seen.insert(output.index);
      if (output.is(kHandle)) std::erase(outputs_, output.index);
    }
    for (const int state : op->updated()) {
      if (std::ranges::find(outputs_, state) == outputs_.end()) outputs_.push_back(state);
    }
  }
}

const std::string& Partition::op_name(int origin) const { return ops_by_node_.at(origin)->name(); }

graph::Graph Partition::lower(const std::vector<Argument>& arguments) const {
  graph::Graph graph = lower(arguments, false);
  return has_caches(graph) ? lower(arguments, true) : std::move(graph);
}

graph::Graph Partition::lower(const std::vector<Argument>& arguments, bool has_caches) const {
  Lowered lowered{.has_caches = has_caches};
  graph::Graph& graph = lowered.graph;
  if (!ops_.empty()) graph.set_origin(ops_.front()->index());
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const auto& [shape, values] = arguments[i];
    require_within_limits(shape);
    Padded& tensor = lowered.tensors[inputs_[i].tensor] = graph.add_input(inputs_[i].type, shape);
    if (values)
      tensor = graph.add_constant(inputs_[i].type, shape,
                                  SharedBytes::take({values->begin(), values->end()}));
  }
  for (size_t i = 0; i < variables_.read.size(); ++i) {
    const VariableUse& use = variables_.read[i].use;
    lowered.variables[use.name] = graph.add_input(use.type, arguments[inputs_.size() + i].shape);
  }
  for (const auto& op : ops_) {
    graph.set_origin(op->index());
    try {
      lower_op(*op, lowered);
    } catch (const std::exception& error) {
      fail("{} (node {}): {}", op->name(), op->index(), error.what());
    }
    require(graph.size() <= kMaxPrimitives,
            "the graph is too large: by node {} it has over {} primitives", op->index(),
            kMaxPrimitives);
  }
  for (const int output : outputs_) graph.add_output(lowered.tensors.at(output));
  for (const VariableUse& use : variables_.written)
    graph.add_output(lowered.variables.at(use.name));
  if (std::ranges::any_of(outputs_, [&](int x) { return !lowered.tensors.at(x).is_full(); })) {
    for (const int output : outputs_)
      graph.add_output(vector_of(graph, lowered.tensors.at(output).lengths()));
    for (const VariableUse& use : variables_.written)
      graph.add_output(integers(graph, lowered.variables.at(use.name).shape()));
  }
  for (const auto& [condition, message] : lowered.checks) graph.add_check(condition, message);
  return std::move(graph);
}

Hash Partition::fingerprint() const {
  Hash hash;
  for (const auto& op : ops_) op->add_to(hash);
  return hash.add_all(outputs_);
}

}  // namespace litejet::import
