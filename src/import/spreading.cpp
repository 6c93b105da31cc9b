// Ops that place values among others: along diagonals, at intervals, or back to front.
#include "import/spreading.h"

#include <algorithm>

#include "host/stablehlo_params.h"
#include "import/families.h"
#include "import/lengths.h"
#include "import/limits.h"

namespace litejet::import {
namespace {

Lowering import_dilate(Op& op) {
  op.expect_same_type({0, 2});
  op.sets_shape(1);
  return [](Scope& scope) {
    Tensor x = scope.input(0);
    const Shape steps = scope.ints(1);
    require(steps.size() == x.rank(), "{} dilations do not fit {}", steps.size(),
            describe(x.shape()));
    for (size_t axis = 0; axis < steps.size(); ++axis)
      x = spread(x, axis, {steps[axis]}, scope.input(2));
    scope.set(x);
  };
}

Lowering import_stablehlo_pad(Op& op) {
  op.expect_same_type({0, 1});
  return [params = op.params<host::StablehloPadParams>()](Scope& scope) {
    Tensor x = scope.input(0);
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      const int64_t gap = std::min(params.between.at(axis), kMaxElements);
      x = spread(x, axis, {gap + 1, params.before.at(axis), params.after.at(axis)}, scope.input(1));
    }
    // The CPU empties every axis if it empties one.
    scope.set(x.size() == 0 ? reshape(x, Shape(x.rank())) : x);
  };
}

Tensor is_diagonal(graph::Graph& graph, int64_t rows, int64_t columns) {
  return equal(expand(iota(graph, rows), 1), iota(graph, columns));
}

Lowering import_matrix_diag(Op& op) {
  op.expect_same_type({0});
  return [](Scope& scope) {
    const Padded x = scope.padded(0);
    require(x.rank() > 0, "its input is a scalar");
    const int64_t size = x.shape().back();
    Sizes lengths = x.lengths();
    lengths.push_back(x.length(x.rank() - 1));
    scope.set(
        {select(is_diagonal(scope.graph(), size, size), expand(x, x.rank()), scalar_like(x, 0)),
         lengths});
  };
}

Lowering import_matrix_set_diag(Op& op) {
  op.expect_same_type({0, 1});
  return [](Scope& scope) {
    const Tensor x = scope.input(0);
    require(x.rank() >= 2, "its input has the shape {}, and is no matrix", describe(x.shape()));
    const size_t last = x.rank() - 1;
    const int64_t rows = x.size(last - 1);
    Shape shape = x.shape();
    shape[last - 1] = 1;
    shape[last] = std::min(rows, x.size(last));
    const Tensor diagonal = reshape(scope.input(1), shape);
    shape[last] = x.size(last);
    scope.set(select(is_diagonal(scope.graph(), rows, x.size(last)), fit(diagonal, shape), x));
  };
}

Lowering import_reverse_sequence(Op& op) {
  op.expect_same_type({0});
  op.expect(1, kInteger);
  return [params = op.params<host::ReverseSequenceParams>()](Scope& scope) {
    const Padded x = scope.padded(0);
    const Padded counts = scope.padded(1);
    const size_t axis = resolve_axis(params.axis, x.rank());
    const size_t batch = resolve_axis(params.batch_axis, x.rank());
    require(axis != batch && counts.rank() == 1, "it needs two axes and a vector of lengths");
    common_length(scope, x.length(batch), counts.length(0));
    scope.check_only_within(counts);
    const Tensor lengths = cast(clamp(counts, 0, INT32_MAX), Type::Int32);
    scope.check(less_equal(lengths, x.length(axis).value(scope.graph())),
                "a length exceeds its axis");

    const Tensor ends = expand(fit(lengths, {x.size(batch)}), 1);
    const Tensor at = iota(scope.graph(), x.size(axis));
    Axes swapped = graph::all_axes(x.rank());
    std::swap(swapped[0], swapped[batch]);
    const Tensor reversed =
        gather(transpose(x, swapped), select(less(at, ends), ends - 1 - at, at), swapped[axis], 1);
    scope.set({transpose(reversed, swapped), x.lengths()});
  };
}

}  // namespace

Tensor spread(Tensor x, size_t axis, const Spread& how, Tensor fill) {
  const auto is_modest = [](int64_t n) { return n >= -kMaxElements && n <= kMaxElements; };
  require(how.step > 0 && is_modest(how.step) && is_modest(how.before) && is_modest(how.after),
          "axis {} cannot have a step of {} and a padding of {} and {}", axis, how.step, how.before,
          how.after);
  if (const int64_t size = x.size(axis); size > 1 && how.step > 1) {
    Shape shape = x.shape();
    shape[axis] *= how.step;
    require_within_limits(shape);
    x = reshape(pad_axis(expand(x, axis + 1), axis + 1, 0, how.step - 1, fill), shape);
    x = slice(x, axis, 0, (size - 1) * how.step + 1);
  }
  const int64_t size = std::max<int64_t>(x.size(axis) + how.before + how.after, 0);
  x = pad_axis(x, axis, std::max<int64_t>(how.before, 0), std::max<int64_t>(how.after, 0), fill);
  require_within_limits(x.shape());
  return slice(x, axis, std::max<int64_t>(-how.before, 0), size);
}

OpFamily spreading_ops() {
  return {"Diagonals, dilation and sequences",
          true,
          {
              {"DILATE", kAnyKind, import_dilate},
              {"MATRIX_DIAG", kNumber, import_matrix_diag},
              {"MATRIX_SET_DIAG", kNumber, import_matrix_set_diag},
              {"REVERSE_SEQUENCE", kNumber, import_reverse_sequence},
              {"STABLEHLO_PAD", kAnyKind, import_stablehlo_pad},
          }};
}

}  // namespace litejet::import
