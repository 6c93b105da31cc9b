// Ops that find the largest or smallest elements. Of equal ones, the earliest comes first.
#include <cmath>

#include "import/families.h"
#include "import/lengths.h"

namespace litejet::import {
namespace {

/// Padding that is never preferred to a live element.
Tensor with_losers(const Padded& x, size_t axis, ScalarOp extreme) {
  return masked(x, {axis},
                x.is_float() ? Scalar::of_float(NAN) : graph::identity_of(extreme, x.type()));
}

Lowering import_arg_extreme(Op& op, ScalarOp extreme) {
  op.sets_shape(1);
  return [extreme](Scope& scope) {
    const Padded given = scope.padded(0);
    const size_t axis = resolve_axis(scope.one_int(1), given.rank());
    Tensor x = with_losers(given, axis, extreme);
    if (x.type() == Type::Bool) x = cast(x, Type::Int32);
    const Tensor counter = along(iota(scope.graph(), x.size(axis)), axis, x.rank());
    const auto none = static_cast<double>(x.size(axis));
    const Tensor first =
        reduce(ScalarOp::Min, select(equal(x, reduce(extreme, x, {axis})), counter, none), {axis});
    Shape shape = x.shape();
    shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis));
    Sizes lengths = given.lengths();
    lengths.erase(lengths.begin() + static_cast<ptrdiff_t>(axis));
    // A line of nothing but NaN gives 0.
    scope.set({reshape(select(less(first, none), first, 0), shape), lengths});
  };
}

Lowering import_top_k(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1, kInteger | kNarrow);
  require(op.output(1).is(kInteger | kNarrow), "its indices are not integers");
  return [](Scope& scope) {
    const Padded x = scope.padded(0);
    const Sizes k = scope.sizes(1);
    require(x.rank() > 0 && k.size() == 1, "it needs rows, and one count");
    const size_t last = x.rank() - 1;
    Sizes lengths = x.lengths();
    scope.check_order({{0, k[0]}, {k[0], lengths[last]}}, "it asks for more than a row holds");
    lengths[last] = k[0];
    const Tensor positions = sort_order(with_losers(x, last, ScalarOp::Max), last, true,
                                        std::min(k[0].most(), x.size(last)));
    scope.set({gather(x, positions, last, last), lengths}, 0);
    scope.set({positions, lengths}, 1);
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
