// A partition's graph, for one set of arguments.
#include <algorithm>

#include "graph/caches.h"
#include "graph/fold.h"
#include "import/limits.h"
#include "import/partition.h"

namespace litejet::import {
namespace {

class GraphBuilder {
 public:
  GraphBuilder(const Partition& partition, const std::vector<Argument>& arguments, bool has_caches)
      : partition_(partition), lowered_{.has_caches = has_caches} {
    graph::Graph& graph = lowered_.graph;
    if (!partition.ops().empty()) graph.set_origin(partition.ops().front()->index());
    auto argument = arguments.begin();
    for (const Partition::Input& input : partition.inputs()) {
      const auto& [shape, values, is_constant] = *argument++;
      require_within_limits(shape);
      if (values)
        given_[graph.inputs().size()] = SharedBytes::take({values->begin(), values->end()});
      lowered_.tensors[input.tensor] = graph.add_input(input.type, shape);
      if (values && is_constant) pin(input.tensor);
    }
    for (const auto& read : partition.variables().read)
      lowered_.variables[read.use.name] = graph.add_input(read.use.type, (argument++)->shape);
  }

  /// The arguments must have the shapes of the capacities.
  void add_lengths(const Capacities& capacities) {
    const auto count = std::max<int64_t>(std::ssize(capacities.lengths), 1);
    lowered_.lengths = lowered_.graph.add_input(Type::Int32, {count});
    const Sizes given = sizes_in(*lowered_.lengths);
    for (const auto& [input, axis, length] : capacities.axes) {
      Padded& tensor = lowered_.tensors.at(partition_.inputs()[input].tensor);
      require(tensor.type() != Type::Int4, "an input of int4 cannot be padded");
      Sizes lengths = tensor.lengths();
      lengths[axis] =
          clamp(given[length], capacities.lengths[length].least, capacities.lengths[length].most);
      tensor = {tensor, lengths};
    }
  }

  void add(const Op& op) {
    lowered_.graph.set_origin(op.index());
    try {
      for (const int operand : op.shape_operands()) {
        if (!given_.empty() && partition_.shape_sources().operands.contains(operand)) pin(operand);
      }
      lower_op(op, lowered_);
    } catch (const std::exception& error) {
      fail("{} (node {}): {}", op.name(), op.index(), error.what());
    }
    require(lowered_.graph.size() <= kMaxPrimitives,
            "the graph is too large: by node {} it has over {} primitives", op.index(),
            kMaxPrimitives);
  }

  /// Makes a tensor that the host can work out a constant, and adds it to the key.
  void pin(int index) {
    Padded& tensor = lowered_.tensors.at(index);
    const std::optional<SharedBytes> values = fold(lowered_.graph, tensor.node(), given_);
    if (!values) return;
    tensor = lowered_.graph.add_constant(tensor.type(), tensor.shape(), *values);
    key_.add_all(tensor.shape()).add_bytes(values->view);
  }

  const Hash& key() const { return key_; }

  LoweredPartition finish() {
    graph::Graph& graph = lowered_.graph;
    std::vector<Padded> outputs;
    for (const int output : partition_.outputs()) outputs.push_back(lowered_.tensors.at(output));
    for (const VariableUse& use : partition_.variables().written)
      outputs.emplace_back(lowered_.variables.at(use.name));
    std::shared_ptr<const LengthRules> rules;
    if (lowered_.lengths)
      rules = std::make_shared<LengthRules>(*lowered_.lengths, lowered_.guards, outputs);

    bool reports_shapes = false;
    for (size_t i = 0; i < outputs.size(); ++i) {
      graph.add_output(outputs[i]);
      if (rules && rules->gives_shape(i)) outputs[i] = Tensor(outputs[i]);
      reports_shapes = reports_shapes || !outputs[i].is_full();
    }
    if (reports_shapes) {
      for (const Padded& output : outputs) graph.add_output(vector_of(graph, output.lengths()));
    }
    for (const auto& [condition, message] : lowered_.checks) graph.add_check(condition, message);
    return {std::move(graph), rules};
  }

 private:
  const Partition& partition_;
  Lowered lowered_;
  graph::GivenInputs given_;
  Hash key_;
};

LoweredPartition lower_all(const Partition& partition, const std::vector<Argument>& arguments,
                           const Capacities* capacities, bool has_caches = false) {
  GraphBuilder builder(partition, arguments, has_caches);
  if (capacities != nullptr) builder.add_lengths(*capacities);
  for (const auto& op : partition.ops()) builder.add(*op);
  LoweredPartition lowered = builder.finish();
  if (has_caches || !graph::has_caches(lowered.graph)) return lowered;
  return lower_all(partition, arguments, capacities, true);
}

}  // namespace

graph::Graph Partition::lower(const std::vector<Argument>& arguments) const {
  return lower_all(*this, arguments, nullptr).graph;
}

LoweredPartition Partition::lower(std::vector<Argument> arguments,
                                  const Capacities& capacities) const {
  for (Argument& argument : arguments) argument.values.reset();
  for (const auto& [input, axis, length] : capacities.axes)
    arguments[input].shape[axis] = capacities.lengths[length].most;
  return lower_all(*this, arguments, &capacities);
}

Hash Partition::key_of(const std::vector<Argument>& arguments) const {
  Hash key;
  for (const Argument& argument : arguments) key.add_all(argument.shape);
  if (sources_.operands.empty()) return key;
  GraphBuilder builder(*this, arguments, false);
  // A variable's shape may come from an op that no tensor leads back to.
  const bool needs_all = !variables_.read.empty() || !variables_.written.empty();
  for (const auto& op : ops_) {
    if (needs_all || sources_.makers.contains(op.get())) builder.add(*op);
  }
  for (const int operand : sources_.operands) builder.pin(operand);
  return key.add(builder.key());
}

}  // namespace litejet::import
