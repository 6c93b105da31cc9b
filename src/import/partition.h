// The ops of one delegate kernel, captured while the host still allows it.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "import/capacities.h"
#include "import/shape_operands.h"
#include "import/variables.h"

namespace litejet::import {

/// An input as the host has it now.
struct Argument {
  Shape shape;
  std::optional<ByteView> values;  ///< Given if they decide a shape
  bool is_constant = false;        ///< They change only when the host prepares its ops
};

struct LoweredPartition {
  graph::Graph graph;
  std::shared_ptr<const LengthRules> rules;
};

class Partition {
 public:
  struct Input {
    int tensor = 0;
    Type type = Type::Float32;
    bool decides_shapes = false;
  };

  Partition(Ops ops, std::vector<int> outputs);

  const std::vector<Input>& inputs() const { return inputs_; }
  /// The host's tensors that it writes: its results, then its state.
  const std::vector<int>& outputs() const { return outputs_; }
  /// Those read are a graph's last inputs, and those written follow the outputs above.
  const VariableFlow& variables() const { return variables_; }
  const Ops& ops() const { return ops_; }
  /// The op whose node index a graph's node has as its origin.
  const std::string& op_name(int origin) const;

  /// Whether an output's shape is likely to depend on the data.
  bool has_live_outputs() const;
  const ShapeSources& shape_sources() const { return sources_; }

  /// If an output has a live length, the shapes of all follow them, as Int32 vectors.
  graph::Graph lower(const std::vector<Argument>& arguments) const;
  /// For any lengths within `capacities`, and any values. An output's length counts as live only if
  /// the rules do not give it. Throws if an op cannot follow one.
  LoweredPartition lower(std::vector<Argument> arguments, const Capacities& capacities) const;
  /// Of all that the first of those depends on: shapes, and the values of shape operands.
  Hash key_of(const std::vector<Argument>& arguments) const;
  /// Of the ops, their attributes and their weights.
  Hash fingerprint() const;

 private:
  Ops ops_;
  std::map<int, const Op*> ops_by_node_;
  std::vector<Input> inputs_;
  std::vector<int> outputs_;
  ShapeSources sources_;
  VariableFlow variables_;
};

}  // namespace litejet::import
