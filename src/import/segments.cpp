// Ops that gather rows into numbered segments.
#include "import/activation.h"
#include "import/families.h"
#include "import/lengths.h"
#include "import/positions.h"

namespace litejet::import {
namespace {

constexpr Scalar kNowhere{ScalarType::Int, -1};

/// `count` rows that start as `initial`. `ids` has the leading axes of `data`.
Padded combine_segments(const Scope& scope, ScalarOp op, Tensor initial, const Padded& data,
                        const Padded& ids, const Size& count) {
  require(ids.rank() <= data.rank(), "segments of shape {} do not fit {}", describe(ids.shape()),
          describe(data.shape()));
  Shape picks;
  for (size_t axis = 0; axis < ids.rank(); ++axis) {
    common_length(scope, data.length(axis), ids.length(axis));
    picks.push_back(ids.size(axis));
  }
  scope.check_order({{0, count}}, "its number of segments is negative");
  Shape shape = capacity_for({count});
  for (Shape* const one : {&picks, &shape})
    one->insert(one->end(), data.shape().begin() + std::ssize(ids.shape()), data.shape().end());
  const Tensor targets = masked(ids, graph::all_axes(ids.rank()), kNowhere);
  return {scatter(op, broadcast(initial, shape), targets, fit(data, picks)),
          followed_by({count}, data, ids.rank())};
}

Lowering import_segment_sum(Op& op) {
  op.expect_same_type({0});
  require(op.input(1).type == Type::Int32, "its segments are not int32");
  if (!op.input(1).constant) op.sets_lengths();
  return [](Scope& scope) {
    const Padded data = scope.padded(0);
    const Padded ids = scope.padded(1);
    require(ids.rank() == 1, "its segments are no vector");
    const Tensor earlier = slice(pad_axis(ids, 0, 1, 0, scalar_like(ids, -1)), 0, 0, ids.size());
    scope.check_only_within(ids);
    scope.check(less_equal(0, ids) & less_equal(earlier, ids) & less_equal(ids - 1, earlier),
                "its segments do not count up from zero");
    const Tensor last = maximum(live_reduce(ScalarOp::Max, ids, {0}), -1);
    const Size count = sizes_in(folded(minimum(last, static_cast<double>(ids.size() - 1)) + 1))[0];
    scope.set(combine_segments(scope, ScalarOp::Add, scalar_like(data, 0), data, ids, count));
  };
}

OpEntry unsorted(std::string_view name, ScalarOp combine) {
  const auto import = [combine](Op& op) -> Lowering {
    op.expect_same_type({0});
    require(op.input(1).type == Type::Int32, "its segments are not int32");
    op.sets_shape(2);
    return [combine](Scope& scope) {
      const Padded data = scope.padded(0);
      const Padded ids = scope.padded(1);
      const Sizes count = scope.sizes(2);
      require(count.size() == 1, "it needs one number of segments");
      scope.check_only_within(ids);
      scope.check(less(ids, count[0].value(scope.graph())), "a segment is out of range");
      Tensor initial = scalar(scope.graph(), data.type(), graph::identity_of(combine, data.type()));
      // An empty segment holds the largest float, and not an infinity.
      if (data.is_float()) initial = saturate_overflow(initial);
      scope.set(combine_segments(scope, combine, initial, data, ids, count[0]));
    };
  };
  return {name, kFloat | kInteger, import};
}

Lowering import_sparse_to_dense(Op& op) {
  op.expect(0, kInteger);
  op.sets_shape(1);
  op.expect_same_type({2, 3});
  return [](Scope& scope) {
    const Padded dense = checked_broadcast(scope, reshape(scope.input(3), {}), scope.sizes(1));
    Padded indices = scope.padded(0);
    while (indices.rank() < 2) indices = live_expand(indices, indices.rank());
    require(indices.rank() == 2 && indices.size(1) == std::ssize(dense.shape()),
            "indices of shape {} do not fit {}", describe(indices.shape()),
            describe(dense.shape()));
    const Padded positions = flat_positions(scope, indices, dense);
    const Padded values = checked_broadcast(scope, scope.padded(2), positions.lengths());
    const Tensor filled = scatter(std::nullopt, reshape(dense, {dense.size()}),
                                  masked(positions, {0}, kNowhere), fit(values, positions.shape()));
    scope.set({reshape(filled, dense.shape()), dense.lengths()});
  };
}

Lowering import_embedding_lookup_sparse(Op& op) {
  for (const size_t i : {0U, 1U}) op.expect(i, kInteger);
  op.sets_shape(2);
  op.expect_same_type({3, 4});
  return [combiner = op.params<host::Combiner>()](Scope& scope) {
    const Padded ids = scope.padded(0);
    const Padded indices = scope.padded(1);
    const Padded weights = scope.padded(3);
    const Tensor table = scope.input(4);
    Shape shape = scope.ints(2);
    require(ids.rank() == 1 && weights.rank() == 1 && table.rank() >= 2 && indices.rank() == 2 &&
                !shape.empty() && indices.length(1) == std::ssize(shape),
            "its operands' shapes do not fit");
    common_length(scope, ids.length(0), weights.length(0));
    check_range(scope, ids, {table.size(0)});

    // The last coordinate only tells a row's entries apart.
    shape.pop_back();
    const Padded rows = flat_positions(scope, live_slice(indices, 1, 0, std::ssize(shape)),
                                       broadcast(scalar_like(table, 0), shape));
    const auto total = [&](Tensor terms) -> Tensor {
      return combine_segments(scope, ScalarOp::Add, scalar_like(table, 0),
                              {terms, {ids.length(0), terms.size(1)}}, rows, element_count(shape));
    };
    const Tensor gains = expand(fit(weights, ids.shape()), 1);
    Tensor sums = total(gather(reshape(table, {table.size(0), -1}), ids, 0) * gains);
    if (combiner != host::Combiner::Sum) {
      const Tensor divisors = combiner == host::Combiner::Mean
                                  ? total(gains)
                                  : unary(ScalarOp::Sqrt, total(gains * gains));
      const Tensor counts = total(broadcast(scalar_like(table, 1), gains.shape()));
      sums = select(equal(counts, 0), sums, sums / divisors);
    }
    shape.insert(shape.end(), table.shape().begin() + 1, table.shape().end());
    scope.set(reshape(sums, shape));
  };
}

}  // namespace

OpFamily segment_ops() {
  return {"Segments and sparse tensors",
          false,
          {
              {"EMBEDDING_LOOKUP_SPARSE", kFloat, import_embedding_lookup_sparse, "", 4},
              {"SEGMENT_SUM", kFloat | kInteger, import_segment_sum},
              {"SPARSE_TO_DENSE", kNumber, import_sparse_to_dense, "", 2},
              unsorted("UNSORTED_SEGMENT_MAX", ScalarOp::Max),
              unsorted("UNSORTED_SEGMENT_MIN", ScalarOp::Min),
              unsorted("UNSORTED_SEGMENT_PROD", ScalarOp::Mul),
              unsorted("UNSORTED_SEGMENT_SUM", ScalarOp::Add),
          }};
}

}  // namespace litejet::import
