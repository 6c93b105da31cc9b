// One of the model's ops, and the function that both accepts it and lowers it.
//
// An importer runs while nodes are being claimed, when shapes may be stale. It checks types and
// attributes, throwing the reason if it declines, and returns the lowering that runs for each set
// of shapes later.
#pragma once

#include <cstring>
#include <functional>
#include <map>
#include <memory>

#include "base/error.h"
#include "host/handles.h"
#include "import/attention_scores.h"
#include "import/tensor_info.h"

namespace litejet::import {

class Scope;
class Op;
struct Decomposition;

using Ops = std::vector<std::shared_ptr<const Op>>;
using Lowering = std::function<void(Scope&)>;

struct OpEntry {
  static constexpr size_t kNoInput = SIZE_MAX;

  std::string_view name;  ///< A builtin's or a custom op's
  Kinds kinds = 0;        ///< Of the input `data_input`
  std::function<Lowering(Op&)> import;
  std::string_view note;
  size_t data_input = 0;
};

struct OpFamily {
  std::string_view title;
  /// Whether its ops can be computed on the host, as shape arithmetic must be.
  bool can_fold = false;
  std::vector<OpEntry> ops;
};

std::string op_name(const host::Node& node, const host::Registration& registration);

/// What one op does with a resource variable.
struct VariableUse {
  enum class Access : uint8_t { Names, Reads, Writes, Initialises };

  Access access = Access::Names;
  std::string name;
  Type type = Type::Float32;
  Shape shape;  ///< As the model declares it
};

/// What a subgraph is to the op that calls it.
enum class Role : uint8_t {
  Definition,  ///< It takes the op's inputs, and gives its outputs
  Branch,      ///< The same, but for the first input
  Step,        ///< It gives new values for the inputs
  Condition,   ///< It gives one boolean
};

/// The subgraph that a node is in.
struct Site {
  TensorInfo tensor(int index) const;

  host::Context& context;
  int64_t max_loop_steps = 0;
  int depth = 0;  ///< The number of ops around it
  /// The constants that the innermost one passes, by the tensors that stand for them.
  std::map<int, const TensorInfo*> constants;
  std::map<int, std::string> handles = host::find_handles(context);
  std::set<int> scores = find_attention_scores(context);
};

class Op {
 public:
  /// Throws the reason if the op is declined.
  Op(const Site& site, int node_index, const host::Node& node,
     const host::Registration& registration);

  int index() const { return index_; }
  const std::string& name() const { return name_; }
  const std::vector<std::optional<TensorInfo>>& inputs() const { return inputs_; }
  const std::vector<TensorInfo>& outputs() const { return outputs_; }
  /// Of each, among its node's. The host drops the unused outputs of a loop.
  const std::vector<size_t>& output_positions() const { return output_positions_; }
  bool has_input(size_t i) const { return i < inputs_.size() && inputs_[i].has_value(); }
  const TensorInfo& input(size_t i) const;
  const TensorInfo& output(size_t i = 0) const;

  // For importers

  /// The op's attributes: a builtin's struct, or the start of a custom op's bytes.
  template <typename T>
  T params() {
    const T value = indirect_params<T>();
    depends_on(params_.first(sizeof(T)));
    return value;
  }
  /// The same for a struct that holds pointers. The op then `depends_on` what they point to.
  template <typename T>
  T indirect_params() const {
    require(params_.size() >= sizeof(T) && params_.data() != nullptr, "its attributes are missing");
    T value;
    std::memcpy(&value, params_.data(), sizeof(T));
    return value;
  }
  void depends_on(ByteView attributes) { attributes_.add_bytes(attributes); }
  /// The names of the ops of a subgraph that is only an attribute, and is never run.
  std::vector<std::string> read_subgraph(int index);
  bool has_params() const { return params_.data() != nullptr; }
  /// All the bytes of a custom op's.
  ByteView raw_attributes();
  /// The one scale and zero point that the host has for a tensor of any type. Zeros if it has none.
  Quantization host_quantization(int tensor);
  /// Those of the tensors that only describe values inside the op.
  std::vector<Quantization> intermediates();
  bool is_inlined() const { return site_->depth > 0; }
  /// The numbers of the subgraphs that it calls.
  const std::vector<int>& callees() const { return callees_; }
  /// Imports a subgraph that it calls, which lives as long as the op.
  const Decomposition& decompose(int subgraph, Role role = Role::Definition);
  int64_t max_loop_steps();

  void expect(size_t i, Kinds kinds) const;
  /// That the inputs, and the first output, all have one type, give or take the width of floats.
  void expect_same_type(std::initializer_list<size_t> inputs) const;
  /// Declares an input whose values decide shapes. Where the host can work them out, a plan is made
  /// for each value.
  void sets_shape(size_t i, Kinds kinds = kInteger);
  /// Declares that an output's shape depends on the elements of its inputs.
  void sets_lengths() { makes_lengths_ = true; }
  /// Declares that the lowering needs an input's shape, and not its elements.
  void reads_only_shape() { reads_only_shape_ = true; }
  /// Declares an input that holds state, which the lowering overwrites.
  void updates(size_t i) { updated_.push_back(input(i).index); }
  void touches(VariableUse use);

  // For partitions

  const std::vector<int>& shape_operands() const { return shape_operands_; }
  const std::vector<int>& updated() const { return updated_; }
  /// Its own. `variable_uses` gives those of the ops inlined in it too.
  const std::optional<VariableUse>& variable() const { return variable_; }
  /// That of `read_subgraph`, or null. Only to tell it when the host offers it.
  const host::Context* attribute_subgraph() const { return attribute_subgraph_; }
  bool reads_elements() const { return !reads_only_shape_; }
  bool makes_lengths() const { return makes_lengths_; }
  bool can_fold() const { return can_fold_; }
  /// The subgraphs that it has imported.
  const std::vector<std::shared_ptr<const Decomposition>>& bodies() const { return bodies_; }
  void lower(Scope& scope) const { lowering_(scope); }
  void add_to(Hash& hash) const;

 private:
  int index_;
  std::string name_;
  std::vector<std::optional<TensorInfo>> inputs_;
  std::vector<TensorInfo> outputs_;
  std::vector<size_t> output_positions_;
  const Site* site_;        ///< Valid during import only
  const host::Node* node_;  ///< The same
  ByteView params_;         ///< The same
  Hash attributes_;         ///< Of all the attributes that were read
  std::vector<int> callees_;
  std::vector<int> shape_operands_;
  std::vector<int> updated_;
  std::optional<VariableUse> variable_;
  bool reads_only_shape_ = false;
  bool makes_lengths_ = false;
  bool can_fold_ = false;
  std::vector<std::shared_ptr<const Decomposition>> bodies_;
  const host::Context* attribute_subgraph_ = nullptr;
  Lowering lowering_;
};

}  // namespace litejet::import
