// What a lowering sees: its op's tensors, as nodes of the graph being built.
#pragma once

#include <map>
#include <memory>

#include "graph/padded.h"
#include "host/op_params.h"
#include "import/op.h"

namespace litejet::import {

using graph::Axes;
using graph::Padded;
using graph::Size;
using graph::Sizes;
using graph::Tensor;
using graph::Tensors;

/// The state of one partition's lowering.
struct Lowered {
  graph::Graph graph;
  std::map<int, Padded> tensors;            ///< By the host's index
  std::map<std::string, Tensor> variables;  ///< The value that each has at this point
  std::vector<std::pair<Tensor, std::string>> checks;
  int open_loops = 0;  ///< How many there are whose steps could not be counted
  /// In a padded plan, the input that holds the lengths, and what the plan assumes of them.
  std::optional<Tensor> lengths;
  Tensors guards;
  bool has_caches = false;
  /// Whether each update of a cache fits, by its start and its room. All layers share a few.
  std::map<std::pair<graph::NodeId, Shape>, Tensor> cache_checks;
};

class Scope {
 public:
  Scope(const Op& op, Lowered& lowered) : op_(op), lowered_(lowered) {}

  const Op& op() const { return op_; }
  graph::Graph& graph() const { return lowered_.graph; }
  Lowered& lowered() const { return lowered_; }

  /// The stored values. Halves are widened to float32. Throws if the input has a live length and no
  /// stand-in, so an op that knows nothing of lengths never meets one.
  Tensor input(size_t i) const;
  Tensors all_inputs() const;
  /// The real values: dequantized if the input is quantized, and widened if it is unsigned.
  Tensor real(size_t i) const;
  /// The values of an input that `sets_shape`.
  std::vector<Scalar> values(size_t i) const;
  std::vector<int64_t> ints(size_t i) const;
  int64_t one_int(size_t i) const;

  /// Gives an output its stored values.
  void set(const Padded& value, size_t i = 0) const;
  /// Gives the output its real values, quantizing them if it is quantized.
  void set_real(Tensor value, host::Activation activation = host::Activation::None) const;
  /// Overwrites an input that the op `updates`.
  void update(size_t i, Tensor value) const;
  /// Fails any run in which an element of `condition` is false.
  void check(Tensor condition, std::string_view problem) const;
  /// All the inputs, with their lengths, and halves as they are.
  std::vector<Padded> stored_inputs() const;
  /// The results of a subgraph, for these values of the op's inputs.
  std::vector<Padded> lower_inline(const Decomposition& body,
                                   const std::vector<Padded>& operands) const;
  std::vector<Padded> lower_inline(const Decomposition& body) const {
    return lower_inline(body, stored_inputs());
  }

  // For ops that follow live lengths

  bool has_live_input() const;
  /// The stored values, with their lengths.
  Padded padded(size_t i) const;
  /// The values of an input that `sets_shape`, wherever they are computed.
  Sizes sizes(size_t i) const { return sizes_in(input(i)); }
  /// Makes `input` and `real` give this tensor, whose padding the op has dealt with.
  void stand_in(size_t i, Tensor tensor) { stand_ins_[i] = tensor; }
  /// An output that has been set.
  Padded& output(size_t i = 0) const { return lowered_.tensors.at(op_.output(i).index); }
  /// Gives an output that has been set its lengths.
  void cut(const Sizes& lengths, size_t i = 0) const { output(i) = {output(i), lengths}; }

  struct Order {
    Size lower;
    Size upper;
  };
  /// Fails any run in which a lower size is above its upper one. Throws if every run would.
  void check_order(const std::vector<Order>& orders, std::string_view problem) const;
  /// Makes later checks of elements pass over the padding of `x`.
  void check_only_within(const Padded& x);
  /// Whether the plan may rely on two sizes being equal. A padded one is then used only if they
  /// are.
  bool assumes_equal(const Size& a, const Size& b) const;

 private:
  /// False if the host cannot test it before a run.
  bool add_guard(Tensor condition) const;

  const Op& op_;
  Lowered& lowered_;
  std::map<size_t, Tensor> stand_ins_;
  std::optional<Tensor> checked_elements_;
};

/// Adds an op to the graph. Its inputs must be there.
void lower_op(const Op& op, Lowered& lowered);

/// An axis that may count from the end.
size_t resolve_axis(int64_t axis, size_t rank);

}  // namespace litejet::import
