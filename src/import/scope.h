// What a lowering sees: its op's tensors, as nodes of the graph being built.
#pragma once

#include <map>
#include <memory>

#include "graph/ops.h"
#include "host/op_params.h"
#include "import/op.h"

namespace litejet::import {

using graph::Axes;
using graph::Tensor;
using graph::Tensors;

/// The state of one partition's lowering.
struct Lowered {
  graph::Graph graph;
  std::map<int, Tensor> tensors;  ///< By the host's index
  std::vector<std::pair<Tensor, std::string>> checks;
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

  /// The stored values. Halves are widened to float32.
  Tensor input(size_t i) const;
  Tensors all_inputs() const;
  /// The real values: dequantized, if the input is quantized.
  Tensor real(size_t i) const;
  /// The values of an input that `sets_shape`.
  std::vector<Scalar> values(size_t i) const;
  std::vector<int64_t> ints(size_t i) const;
  int64_t one_int(size_t i) const;

  /// Gives an output its stored values.
  void set(Tensor value, size_t i = 0) const;
  /// Gives the output its real values, quantizing them if it is quantized.
  void set_real(Tensor value, host::Activation activation = host::Activation::None) const;
  /// Overwrites an input that the op `updates`.
  void update(size_t i, Tensor value) const;
  /// Fails any run in which an element of `condition` is false.
  void check(Tensor condition, std::string_view problem) const;
  /// The results of a composite's subgraph, for this op's inputs.
  Tensors lower_inline(const Decomposition& body) const;

 private:
  const Op& op_;
  Lowered& lowered_;
};

/// An axis that may count from the end.
size_t resolve_axis(int64_t axis, size_t rank);

}  // namespace litejet::import
