// Ops whose positions are data. A position out of range touches no memory, and fails the call.
#include <algorithm>

#include "import/families.h"
#include "import/lengths.h"
#include "import/positions.h"

namespace litejet::import {
namespace {

Lowering import_gather(Op& op) {
  op.expect_same_type({0});
  op.expect(1, kInteger | kNarrow);
  return [params = op.params<host::GatherParams>()](Scope& scope) {
    const Padded x = scope.padded(0);
    const Padded positions = scope.padded(1);
    const size_t axis = resolve_axis(params.axis, x.rank());
    const size_t batch_axes = params.batch_dims < 0
                                  ? resolve_axis(params.batch_dims, positions.rank())
                                  : static_cast<size_t>(params.batch_dims);
    require(batch_axes <= std::min(axis, positions.rank()), "it has too many batch axes");
    check_range(scope, positions, {x.length(axis)});
    Sizes lengths = x.lengths();
    Shape picks = positions.shape();
    for (size_t i = 0; i < batch_axes; ++i) {
      lengths[i] = common_length(scope, lengths[i], positions.length(i));
      picks[i] = x.size(i);
    }
    lengths.resize(axis);
    scope.set({gather(x, fit(positions, picks), axis, batch_axes),
               followed_by(followed_by(lengths, positions, batch_axes), x, axis + 1)});
  };
}

Lowering import_gather_nd(Op& op) {
  op.expect_same_type({0});
  op.expect(1, kInteger | kNarrow);
  return [](Scope& scope) {
    const Padded x = scope.padded(0);
    const Padded positions = flat_positions(scope, scope.padded(1), x);
    const int64_t depth = scope.padded(1).shape().back();
    scope.set({gather(reshape(x, merge_leading(x.shape(), depth)), positions, 0),
               followed_by(positions.lengths(), x, static_cast<size_t>(depth))});
  };
}

Lowering import_embedding_lookup(Op& op) {
  op.expect(0, kInteger);
  const bool dequantizes = op.input(1).is(kQuantized) && op.output().is(kFloat);
  require(!dequantizes || op.input(1).type != Type::UInt8,
          "a uint8 table with a float output is not supported");
  if (!dequantizes) op.expect_same_type({1});
  return [dequantizes](Scope& scope) {
    const Tensor table = dequantizes ? scope.real(1) : scope.input(1);
    const Padded positions = scope.padded(0);
    require(table.rank() >= 2 && positions.rank() == 1,
            "it needs a vector of indices and a table of rows");
    check_range(scope, positions, {table.size(0)});
    scope.set({gather(table, positions, 0), followed_by(positions.lengths(), table, 1)});
  };
}

Lowering import_scatter_nd(Op& op) {
  op.expect(0, kInteger);
  op.expect_same_type({1});
  op.sets_shape(2);
  return [](Scope& scope) {
    Padded updates = scope.padded(1);
    const Padded zeros = checked_broadcast(scope, scalar_like(updates, 0), scope.sizes(2));
    const Padded positions = flat_positions(scope, scope.padded(0), zeros);
    const int64_t depth = scope.padded(0).shape().back();
    Shape rows = positions.shape();
    rows.insert(rows.end(), zeros.shape().begin() + depth, zeros.shape().end());
    updates = checked_reshape(scope, updates,
                              followed_by(positions.lengths(), zeros, static_cast<size_t>(depth)));
    const Tensor targets =
        masked(positions, graph::all_axes(positions.rank()), Scalar{ScalarType::Int, -1});
    const ScalarOp combine = updates.type() == Type::Bool ? ScalarOp::Or : ScalarOp::Add;
    const Tensor sums = scatter(combine, reshape(zeros, merge_leading(zeros.shape(), depth)),
                                targets, fit(updates, rows));
    scope.set({reshape(sums, zeros.shape()), zeros.lengths()});
  };
}

Lowering import_one_hot(Op& op) {
  op.expect(0, kInteger);
  op.sets_shape(1);
  op.expect_same_type({2, 3});
  return [listed = op.params<int>()](Scope& scope) {
    const Padded positions = scope.padded(0);
    const size_t axis = resolve_axis(listed, positions.rank() + 1);
    const Sizes depth = scope.sizes(1);
    require(depth.size() == 1, "it needs one depth");
    scope.check_order({{0, depth[0]}}, "its depth is negative");
    const Tensor classes =
        along(cast(iota(scope.graph(), capacity_for(depth)[0]), positions.type()), axis,
              positions.rank() + 1);
    Sizes lengths = positions.lengths();
    lengths.insert(lengths.begin() + static_cast<ptrdiff_t>(axis), depth[0]);
    scope.set({select(equal(expand(positions, axis), classes), reshape(scope.input(2), {}),
                      reshape(scope.input(3), {})),
               lengths});
  };
}

}  // namespace

OpFamily indexing_ops() {
  return {"Indexing",
          true,
          {
              {"EMBEDDING_LOOKUP", kNumber, import_embedding_lookup,
               "int8 and int4 tables stay small on the device", 1},
              {"GATHER", kAnyKind, import_gather},
              {"GATHER_ND", kAnyKind, import_gather_nd},
              {"ONE_HOT", kNumber | kBool, import_one_hot, "", 2},
              {"SCATTER_ND", kNumber | kBool, import_scatter_nd,
               "Repeated indices are summed in a fixed order", 1},
          }};
}

}  // namespace litejet::import
