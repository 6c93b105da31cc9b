// What convolutions and matrix products share: types, zero points, scales, bias and activation.
#pragma once

#include "import/scope.h"

namespace litejet::import {

/// Which of an op's inputs are which.
struct WeightedOperands {
  size_t input = 0;
  size_t weights = 1;
  size_t bias = 2;                         ///< May be absent
  std::optional<size_t> channel_axis = 0;  ///< Of the weights, if they may have a scale for each
  host::Activation activation = host::Activation::None;
  /// Of the fixed-point factor for 16-bit activations, where the CPU kernels differ by op.
  int factor_bits = 15;
};

/// The op's own arithmetic. Output channels are last in its result; they may repeat there.
struct WeightedSum {
  Tensor input;
  Tensor weights;
  /// Sums of x * (w - `weight_zero`), with x equal to `fill` outside the input.
  std::function<Tensor(Tensor x, Tensor w, Scalar fill, int64_t weight_zero)> sums;
  /// The sums of the weights alone, shaped to broadcast with those.
  std::function<Tensor(Tensor w)> weight_totals;
};

/// Throws unless `weighted_sum` can lower the op.
void expect_weighted(const Op& op, const WeightedOperands& operands);

/// The operands as `weighted_sum` wants them, before the op rearranges them.
Tensor weighted_input(const Scope& scope, const WeightedOperands& operands);
Tensor weighted_weights(const Scope& scope, const WeightedOperands& operands);
/// The value of `weighted_weights` that stands for zero.
int64_t weight_zero(const Scope& scope, const WeightedOperands& operands);

/// The output's stored values.
Tensor weighted_sum(const Scope& scope, const WeightedOperands& operands, const WeightedSum& sum);

}  // namespace litejet::import
