#include <numeric>

#include "import/families.h"
#include "import/sliding.h"
#include "import/weighted_sum.h"

namespace litejet::import {
namespace {

/// The CPU kernels scale these ops' 16-bit sums in double precision.
constexpr int kFactorBits = 24;

Tensor swap_last_axes(Tensor x) {
  require(x.rank() >= 2, "an operand has the shape {}, and is no matrix", describe(x.shape()));
  Axes order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.rank() - 1], order[x.rank() - 2]);
  return transpose(x, order);
}

Tensor multiply(const Scope& scope, const WeightedOperands& operands, Tensor x, Tensor weights) {
  return weighted_sum(
      scope, operands,
      {x, weights,
       [](Tensor input, Tensor w, Scalar, int64_t zero) { return matmul(input, w, zero); },
       [](Tensor w) { return swap_last_axes(reduce(ScalarOp::Add, w, {w.rank() - 1})); }});
}

Lowering import_fully_connected(Op& op) {
  const auto params = op.params<host::FullyConnectedParams>();
  require(params.weights_format == 0, "shuffled weights are not supported");
  const WeightedOperands operands{.activation = params.activation, .factor_bits = kFactorBits};
  expect_weighted(op, operands);
  return [=](Scope& scope) {
    const Tensor x = weighted_input(scope, operands);
    const Tensor weights = expect_rank(weighted_weights(scope, operands), 2, "weights");
    const Tensor result = multiply(scope, operands, reshape(x, {-1, weights.size(1)}), weights);
    Shape shape = params.keeps_dims && x.rank() > 0 ? x.shape() : result.shape();
    shape.back() = weights.size(0);
    scope.set(reshape(result, shape));
  };
}

Lowering import_batch_matmul(Op& op) {
  const auto params = op.params<host::BatchMatMulParams>();
  const WeightedOperands operands{.channel_axis = std::nullopt, .factor_bits = kFactorBits};
  expect_weighted(op, operands);
  return [=](Scope& scope) {
    const Tensor left = weighted_input(scope, operands);
    const Tensor right = weighted_weights(scope, operands);
    scope.set(multiply(scope, operands, params.transposes_left ? swap_last_axes(left) : left,
                       params.transposes_right ? right : swap_last_axes(right)));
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
