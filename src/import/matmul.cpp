#include <numeric>

#include "import/families.h"
#include "import/lengths.h"
#include "import/sliding.h"
#include "import/weighted_sum.h"

namespace litejet::import {
namespace {

/// The CPU kernels scale these ops' 16-bit sums in double precision.
constexpr int kFactorBits = 24;

Padded swap_last_axes(const Padded& x) {
  require(x.rank() >= 2, "an operand has the shape {}, and is no matrix", describe(x.shape()));
  Axes order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.rank() - 1], order[x.rank() - 2]);
  return live_transpose(x, order);
}

Tensor multiply(const Scope& scope, const WeightedOperands& operands, Tensor x, Tensor weights) {
  return weighted_sum(
      scope, operands,
      {x, weights,
       [](Tensor input, Tensor w, Scalar, int64_t zero) { return matmul(input, w, zero); },
       [](Tensor w) -> Tensor {
         return swap_last_axes(reduce(ScalarOp::Add, w, {w.rank() - 1}));
       }});
}

Lowering import_fully_connected(Op& op) {
  const auto params = op.params<host::FullyConnectedParams>();
  require(params.weights_format == 0, "shuffled weights are not supported");
  const WeightedOperands operands{.activation = params.activation, .factor_bits = kFactorBits};
  expect_weighted(op, operands);
  return [=](Scope& scope) {
    const Tensor weights = expect_rank(weighted_weights(scope, operands), 2, "weights");
    const Padded x = scope.padded(0);
    const bool has_rows = x.rank() > 0 && x.lengths().back() == weights.size(1);
    const Padded rows = has_rows ? x : checked_reshape(scope, x, {-1, weights.size(1)});
    scope.stand_in(0, rows);
    const Tensor matrix = reshape(weighted_input(scope, operands), {-1, weights.size(1)});
    Shape shape = rows.shape();
    Sizes lengths = rows.lengths();
    lengths.back() = shape.back() = weights.size(0);
    const Padded result(reshape(multiply(scope, operands, matrix, weights), shape), lengths);
    lengths = params.keeps_dims && x.rank() > 0 ? x.lengths() : Sizes{-1, 0};
    lengths.back() = weights.size(0);
    scope.set(checked_reshape(scope, result, lengths));
  };
}

/// Gives both operands stand-ins that suit each other, and returns the result's lengths.
Sizes match_matrices(Scope& scope, const host::BatchMatMulParams& params) {
  std::vector<Padded> sides{scope.padded(0), scope.padded(1)};
  require(sides[0].rank() >= 2 && sides[1].rank() >= 2, "an operand is no matrix");
  Sizes lengths = broadcast_together(scope, sides, 2);
  const Axes summed{sides[0].rank() - (params.transposes_left ? 2 : 1),
                    sides[1].rank() - (params.transposes_right ? 1 : 2)};
  common_length(scope, sides[0].length(summed[0]), sides[1].length(summed[1]));
  for (size_t i = 0; i < 2; ++i) {
    const Padded& side = sides[i];
    lengths.push_back(side.length(2 * side.rank() - 3 - summed[i]));
    const Tensor zeroed = masked(side, {summed[i]}, stored_zero(scope.op().input(i)));
    Shape shape = side.shape();
    shape[summed[i]] = std::min(sides[0].size(summed[0]), sides[1].size(summed[1]));
    scope.stand_in(i, fit(zeroed, shape));
  }
  return lengths;
}

Lowering import_batch_matmul(Op& op) {
  const auto params = op.params<host::BatchMatMulParams>();
  const WeightedOperands operands{.channel_axis = std::nullopt, .factor_bits = kFactorBits};
  expect_weighted(op, operands);
  return [=](Scope& scope) {
    std::optional<Sizes> lengths;
    if (scope.has_live_input()) lengths = match_matrices(scope, params);
    const Padded left = weighted_input(scope, operands);
    const Padded right = weighted_weights(scope, operands);
    scope.set(multiply(scope, operands, params.transposes_left ? swap_last_axes(left) : left,
                       params.transposes_right ? right : swap_last_axes(right)));
    if (lengths) scope.cut(*lengths);
  };
}

}  // namespace

OpFamily matmul_ops() {
  return {"Matrix products",
          false,
          {
              {"BATCH_MATMUL", kReal, import_batch_matmul,
               "Two 16-bit operands are multiplied as floats"},
              {"FULLY_CONNECTED", kReal, import_fully_connected, "Not the shuffled weight format"},
          }};
}

}  // namespace litejet::import
