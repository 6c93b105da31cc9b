// Ops whose positions are data. A position out of range touches no memory, and fails the call.
#include "import/families.h"
#include "import/scope.h"

namespace litejet::import {
namespace {

/// `limits` holds one size for each index of the last axis of `positions`, or one for all.
void check_range(const Scope& scope, Tensor positions, const Shape& limits) {
  const Type type = full_type(scalar_type(positions.type()));
  const Tensor inside =
      less_equal(0, positions) & less(positions, integers(scope.graph(), limits, type));
  scope.check(inside, "an index is out of range");
}

/// Rows of coordinates into the leading axes of `shape`, as positions among those axes.
Tensor flat_positions(const Scope& scope, Tensor coordinates, const Shape& shape) {
  require(coordinates.rank() > 0 && coordinates.shape().back() <= std::ssize(shape),
          "indices of shape {} do not fit {}", describe(coordinates.shape()), describe(shape));
  const size_t last = coordinates.rank() - 1;
  const Shape limits(shape.begin(), shape.begin() + coordinates.size(last));
  check_range(scope, coordinates, limits);
  const Shape rows(coordinates.shape().begin(), coordinates.shape().end() - 1);
  Tensor position = broadcast(scalar(scope.graph(), Type::Int32, {}), rows);
  for (size_t axis = 0; axis < limits.size(); ++axis) {
    const Tensor coordinate =
        reshape(slice(coordinates, last, static_cast<int64_t>(axis), 1), rows);
    position = position * static_cast<double>(limits[axis]) + cast(coordinate, Type::Int32);
  }
  return position;
}

/// `shape` with its first `count` axes merged.
Shape merge_leading(const Shape& shape, int64_t count) {
  Shape merged(shape.begin() + count, shape.end());
  merged.insert(merged.begin(), element_count(std::span(shape).first(static_cast<size_t>(count))));
  return merged;
}

Lowering import_gather(Op& op) {
  op.expect_same_type({0});
  op.expect(1, kInteger | kNarrow);
  return [params = op.params<host::GatherParams>()](Scope& scope) {
    const Tensor x = scope.input(0);
    const Tensor positions = scope.input(1);
    const size_t axis = resolve_axis(params.axis, x.rank());
    const size_t batch_axes = params.batch_dims < 0
                                  ? resolve_axis(params.batch_dims, positions.rank())
                                  : static_cast<size_t>(params.batch_dims);
    check_range(scope, positions, {x.size(axis)});
    scope.set(gather(x, positions, axis, batch_axes));
  };
}

Lowering import_gather_nd(Op& op) {
  op.expect_same_type({0});
  op.expect(1, kInteger | kNarrow);
  return [](Scope& scope) {
    const Tensor x = scope.input(0);
    const Tensor positions = flat_positions(scope, scope.input(1), x.shape());
    scope.set(
        gather(reshape(x, merge_leading(x.shape(), scope.input(1).shape().back())), positions, 0));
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
    require(table.rank() >= 2 && scope.input(0).rank() == 1,
            "it needs a vector of indices and a table of rows");
    check_range(scope, scope.input(0), {table.size(0)});
    scope.set(gather(table, scope.input(0), 0));
  };
}

Lowering import_scatter_nd(Op& op) {
  op.expect(0, kInteger);
  op.expect_same_type({1});
  op.sets_shape(2);
  return [](Scope& scope) {
    const Shape shape = scope.ints(2);
    const Tensor positions = flat_positions(scope, scope.input(0), shape);
    const Shape merged = merge_leading(shape, scope.input(0).shape().back());
    const Tensor updates = scope.input(1);
    const ScalarOp combine = updates.type() == Type::Bool ? ScalarOp::Or : ScalarOp::Add;
    const Tensor zeros = broadcast(scalar_like(updates, 0), merged);
    scope.set(reshape(scatter(combine, zeros, positions, updates), shape));
  };
}

Lowering import_one_hot(Op& op) {
  op.expect(0, kInteger);
  op.sets_shape(1);
  op.expect_same_type({2, 3});
  return [listed = op.params<int>()](Scope& scope) {
    const Tensor positions = scope.input(0);
    const size_t axis = resolve_axis(listed, positions.rank() + 1);
    const Tensor classes = along(cast(iota(scope.graph(), scope.one_int(1)), positions.type()),
                                 axis, positions.rank() + 1);
    scope.set(select(equal(expand(positions, axis), classes), reshape(scope.input(2), {}),
                     reshape(scope.input(3), {})));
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
