#include <cfloat>
#include <set>

#include "import/families.h"
#include "import/lengths.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

/// Gives the output's stored values, with the reduced axes still in place.
using Reducer = std::function<Tensor(const Scope&, const Padded&, const Axes&)>;

OpEntry reduction(std::string_view name, Kinds kinds, const Reducer& reducer) {
  return {name, kinds, [reducer](Op& op) -> Lowering {
            op.expect_same_type({0});
            op.sets_shape(1);
            return [reducer, keeps_dims = op.params<bool>()](Scope& scope) {
              const Padded x = scope.padded(0);
              std::set<size_t> axes;
              for (const int64_t axis : scope.ints(1)) {
                if (x.rank() > 0) axes.insert(resolve_axis(axis, x.rank()));
              }
              scope.stand_in(0, x);
              const Tensor result = reducer(scope, x, {axes.begin(), axes.end()});
              Shape shape;
              Sizes lengths;
              for (size_t axis = 0; axis < x.rank(); ++axis) {
                if (!keeps_dims && axes.contains(axis)) continue;
                shape.push_back(result.size(axis));
                lengths.push_back(axes.contains(axis) ? 1 : x.length(axis));
              }
              scope.set({reshape(result, shape), lengths});
            };
          }};
}

Size count_along(const Padded& x, const Axes& axes) {
  Size count = 1;
  for (const size_t axis : axes) count = count * x.length(axis);
  return count;
}

Reducer of_stored(ScalarOp op) {
  return [op](const Scope& /*scope*/, const Padded& x, const Axes& axes) {
    const Tensor result = live_reduce(op, x, axes);
    const Size count = count_along(x, axes);
    if (!x.is_float() || count.least() > 0) return result;
    return select(less(0, count.value(x.graph())), result,
                  op == ScalarOp::Max ? -FLT_MAX : FLT_MAX);
  };
}

Tensor product(const Scope& scope, const Padded& x, const Axes& axes) {
  const Tensor result = live_reduce(ScalarOp::Mul, {scope.real(0), x.lengths()}, axes);
  return scope.op().output().is(kQuantized) ? quantize(result, scope.op().output()) : result;
}

Tensor sum_or_mean(const Scope& scope, const Padded& padded, const Axes& axes, bool is_mean) {
  const TensorInfo& input = scope.op().input(0);
  const TensorInfo& output = scope.op().output();
  const Tensor x = masked(padded, axes, padded.is_full() ? Scalar() : stored_zero(input));
  const Size terms = is_mean ? count_along(padded, axes) : 1;
  const Size count = maximum(terms, 1);
  if (!input.is(kQuantized)) {
    if (!is_mean) return reduce(ScalarOp::Add, x, axes);
    const Tensor sum = reduce(ScalarOp::Add, x.is_float() ? x : cast(x, Type::Int64), axes);
    return sum / cast((x.is_float() ? terms : count).value(x.graph()), sum.type());
  }

  double length = 1;
  for (const size_t axis : axes) length *= static_cast<double>(x.size(axis));
  const double factor =
      input.quantization.scale() /
      (output.quantization.scale() * static_cast<double>(count.known().value_or(1)));
  if (input.is(kQuantized8) && count.known() && length * UINT8_MAX <= INT32_MAX)
    return saturate(rescale(reduce(ScalarOp::Add, centered(x, input), axes), {factor}), output);
  // A float holds the result to a small part of a step, at any length and with any scales.
  Tensor sum =
      cast(reduce(ScalarOp::Add, cast(centered(x, input), Type::Int64), axes), Type::Float32);
  if (!count.known()) sum = sum / cast(count.value(x.graph()), Type::Float32);
  return saturate(round_to_int(sum * factor), output);
}

Lowering import_cumsum(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  return [params = op.params<host::CumsumParams>()](Scope& scope) {
    Padded x = scope.padded(0);
    const size_t axis = resolve_axis(scope.one_int(1), x.rank());
    if (params.is_reversed) x = masked(x, {axis}, Scalar());
    scope.set(
        {scan(ScalarOp::Add, x, axis, {params.is_exclusive, params.is_reversed}), x.lengths()});
  };
}

}  // namespace

OpFamily reduction_ops() {
  return {"Reductions",
          true,
          {
              {"CUMSUM", kFloat | kInteger, import_cumsum},
              reduction("MEAN", kReal | kInteger,
                        [](const Scope& scope, const Padded& x, const Axes& axes) {
                          return sum_or_mean(scope, x, axes, true);
                        }),
              reduction("REDUCE_ALL", kBool, of_stored(ScalarOp::And)),
              reduction("REDUCE_ANY", kBool, of_stored(ScalarOp::Or)),
              reduction("REDUCE_MAX", kNumber, of_stored(ScalarOp::Max)),
              reduction("REDUCE_MIN", kNumber, of_stored(ScalarOp::Min)),
              reduction("REDUCE_PROD", kReal | kInteger, product),
              reduction("SUM", kReal | kInteger,
                        [](const Scope& scope, const Padded& x, const Axes& axes) {
                          return sum_or_mean(scope, x, axes, false);
                        }),
          }};
}

}  // namespace litejet::import
