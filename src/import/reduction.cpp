#include <set>

#include "import/families.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

/// Gives the output's stored values, with the reduced axes still in place.
using Reducer = std::function<Tensor(const Scope&, const Axes&)>;

OpEntry reduction(std::string_view name, Kinds kinds, const Reducer& reducer) {
  return {name, kinds, [reducer](Op& op) -> Lowering {
            op.expect_same_type({0});
            op.sets_shape(1);
            return [reducer, keeps_dims = op.params<bool>()](Scope& scope) {
              const Tensor x = scope.input(0);
              std::set<size_t> axes;
              for (const int64_t axis : scope.ints(1)) {
                if (x.rank() > 0) axes.insert(resolve_axis(axis, x.rank()));
              }
              const Tensor result = reducer(scope, {axes.begin(), axes.end()});
              Shape shape;
              for (size_t axis = 0; axis < x.rank(); ++axis) {
                if (keeps_dims || !axes.contains(axis)) shape.push_back(result.size(axis));
              }
              scope.set(reshape(result, shape));
            };
          }};
}

Reducer of_stored(ScalarOp op) {
  return [op](const Scope& scope, const Axes& axes) { return reduce(op, scope.input(0), axes); };
}

Tensor product(const Scope& scope, const Axes& axes) {
  const Tensor result = reduce(ScalarOp::Mul, scope.real(0), axes);
  return scope.op().output().is(kQuantized) ? quantize(result, scope.op().output()) : result;
}

Tensor sum_or_mean(const Scope& scope, const Axes& axes, bool is_mean) {
  const TensorInfo& input = scope.op().input(0);
  const TensorInfo& output = scope.op().output();
  const Tensor x = scope.input(0);
  if (x.is_float()) return is_mean ? mean(x, axes) : reduce(ScalarOp::Add, x, axes);
  double length = 1;
  for (const size_t axis : axes) length *= static_cast<double>(std::max<int64_t>(x.size(axis), 1));
  const double count = is_mean ? length : 1;
  if (!input.is(kQuantized))
    return reduce(ScalarOp::Add, is_mean ? cast(x, Type::Int64) : x, axes) / count;

  const double factor = input.quantization.scale() / (output.quantization.scale() * count);
  if (input.is(kQuantized8) && length * UINT8_MAX <= INT32_MAX)
    return saturate(rescale(reduce(ScalarOp::Add, centered(x, input), axes), {factor}), output);
  // A float holds the result to a small part of a step, at any length and with any scales.
  const Tensor sum = reduce(ScalarOp::Add, cast(centered(x, input), Type::Int64), axes);
  return saturate(round_to_int(cast(sum, Type::Float32) * factor), output);
}

Lowering import_cumsum(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  return [params = op.params<host::CumsumParams>()](Scope& scope) {
    const Tensor x = scope.input(0);
    const size_t axis = resolve_axis(scope.one_int(1), x.rank());
    scope.set(scan(ScalarOp::Add, x, axis, {params.is_exclusive, params.is_reversed}));
  };
}

}  // namespace

OpFamily reduction_ops() {
  return {"Reductions",
          true,
          {
              {"CUMSUM", kFloat | kInteger, import_cumsum},
              reduction("MEAN", kReal | kInteger,
                        [](const Scope& scope, const Axes& axes) {
                          return sum_or_mean(scope, axes, true);
                        }),
              reduction("REDUCE_ALL", kBool, of_stored(ScalarOp::And)),
              reduction("REDUCE_ANY", kBool, of_stored(ScalarOp::Or)),
              reduction("REDUCE_MAX", kNumber, of_stored(ScalarOp::Max)),
              reduction("REDUCE_MIN", kNumber, of_stored(ScalarOp::Min)),
              reduction("REDUCE_PROD", kReal | kInteger, product),
              reduction("SUM", kReal | kInteger,
                        [](const Scope& scope, const Axes& axes) {
                          return sum_or_mean(scope, axes, false);
                        }),
          }};
}

}  // namespace litejet::import
