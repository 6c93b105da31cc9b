// Ops that find the largest or smallest elements. Of equal ones, the earliest comes first.
#include <cmath>

#include "base/integers.h"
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

/// An order with NaN lowest, so that no two elements share a rank.
Tensor is_below(Tensor a, Tensor b) {
  return a.is_float() ? equal(b, b) & !less_equal(b, a) : less(a, b);
}

/// The positions of the `k` largest in each row. An element's rank is how many beat it.
Tensor top_by_counting(Tensor rows, int64_t k) {
  const Tensor counter = iota(rows.graph(), rows.size(1));
  const Tensor own = expand(rows, 2);
  const Tensor other = expand(rows, 1);
  const Tensor beats = select(less(along(counter, 2, 3), along(counter, 1, 3)),
                              !is_below(other, own), is_below(own, other));
  const Tensor ranks = reshape(reduce(ScalarOp::Add, cast(beats, Type::Int32), {2}), other.shape());
  const Tensor has_rank = equal(ranks, along(iota(rows.graph(), k), 1, 3));
  return reshape(reduce(ScalarOp::Max, select(has_rank, along(counter, 2, 3), 0), {2}),
                 {rows.size(0), k});
}

/// Counting is quadratic, so long rows first keep only the best of each piece.
Tensor top_positions(Tensor rows, int64_t k) {
  const int64_t piece = std::max<int64_t>(256, 4 * k);
  const int64_t pieces = ceil_div(rows.size(1), piece);
  if (pieces <= 4) return top_by_counting(rows, k);
  const Tensor padded =
      pad_axis(rows, 1, 0, pieces * piece - rows.size(1),
               scalar_like(rows, rows.is_float() ? NAN : lowest(rows.type()).number()));
  const Tensor in_piece =
      reshape(top_by_counting(reshape(padded, {-1, piece}), k), {rows.size(0), pieces, k});
  const Tensor starts = along(iota(rows.graph(), pieces) * static_cast<double>(piece), 1, 3);
  const Tensor survivors = reshape(in_piece + starts, {rows.size(0), -1});
  return gather(survivors, top_positions(gather(padded, survivors, 1, 1), k), 1, 1);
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
    const Tensor rows =
        reshape(x, {element_count(std::span(x.shape()).first(x.rank() - 1)), x.shape().back()});
    const Tensor positions = top_positions(rows, k);
    Shape shape = x.shape();
    shape.back() = k;
    scope.set(reshape(gather(rows, positions, 1, 1), shape), 0);
    scope.set(reshape(positions, shape), 1);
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
              {"TOPK_V2", kNumber, import_top_k,
               "Its work is the input's size times the larger of 256 and 4k"},
          }};
}

}  // namespace litejet::import
