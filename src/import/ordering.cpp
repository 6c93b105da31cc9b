// Ops that find the largest or smallest elements. Of equal ones, the earliest comes first.
#include "import/families.h"
#include "import/scope.h"

namespace litejet::import {
namespace {

Lowering import_arg_extreme(Op& op, ScalarOp extreme) {
  op.sets_shape(1);
  return [extreme](Scope& scope) {
    const Tensor x =
        scope.op().input(0).is(kBool) ? cast(scope.input(0), Type::Int32) : scope.input(0);
    const size_t axis = resolve_axis(scope.one_int(1), x.rank());
    const Tensor counter = along(iota(scope.graph(), x.size(axis)), axis, x.rank());
    const auto none = static_cast<double>(x.size(axis));
    const Tensor first =
        reduce(ScalarOp::Min, select(equal(x, reduce(extreme, x, {axis})), counter, none), {axis});
    Shape shape = x.shape();
    shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis));
    // A line of nothing but NaN gives 0.
    scope.set(reshape(select(less(first, none), first, 0), shape));
  };
}

Lowering import_top_k(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1, kInteger | kNarrow);
  require(op.output(1).is(kInteger | kNarrow), "its indices are not integers");
  return [](Scope& scope) {
    const Tensor x = scope.input(0);
    const int64_t k = scope.one_int(1);
    require(x.rank() > 0 && k >= 0 && k <= x.shape().back(), "cannot take the top {} of {}", k,
            describe(x.shape()));
    const size_t last = x.rank() - 1;
    const Tensor positions = sort_order(x, last, true, k);
    scope.set(gather(x, positions, last, last), 0);
    scope.set(positions, 1);
  };
}

}  // namespace

OpFamily ordering_ops() {
  return {"Ordering",
          true,
          {
              {"ARG_MAX", kNumber | kBool,
               [](Op& op) { return import_arg_extreme(op, ScalarOp::Max); }},
              {"ARG_MIN", kNumber | kBool,
               [](Op& op) { return import_arg_extreme(op, ScalarOp::Min); }},
              {"TOPK_V2", kNumber, import_top_k, "NaN counts as the least"},
          }};
}

}  // namespace litejet::import
