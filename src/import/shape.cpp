// Ops that read, make or change shapes.
#include <algorithm>
#include <cmath>

#include "import/families.h"
#include "import/scope.h"

namespace litejet::import {
namespace {

std::vector<int64_t> listed_dimensions(Op& op) {
  if (!op.has_params()) return {};
  const auto params = op.params<host::DimensionsParams>();
  require(params.count >= 0 && params.count <= std::ssize(params.values), "it lists {} dimensions",
          params.count);
  return {params.values.begin(), params.values.begin() + params.count};
}

Lowering import_reshape(Op& op) {
  op.expect_same_type({0});
  Shape listed = listed_dimensions(op);
  // Old converters wrote a scalar's shape as [0].
  if (listed == Shape{0}) listed.clear();
  const bool has_operand = op.has_input(1) && op.input(1).type == Type::Int32;
  if (has_operand) op.sets_shape(1);
  return [=](Scope& scope) {
    scope.set(reshape(scope.input(0),
                      has_operand && scope.input(1).rank() == 1 ? scope.ints(1) : listed));
  };
}

Lowering import_squeeze(Op& op) {
  op.expect_same_type({0});
  return [listed = listed_dimensions(op)](Scope& scope) {
    const Tensor x = scope.input(0);
    Shape shape;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      const bool is_listed = std::ranges::any_of(
          listed, [&](int64_t other) { return resolve_axis(other, x.rank()) == axis; });
      if (listed.empty() ? x.size(axis) != 1 : !is_listed) shape.push_back(x.size(axis));
    }
    scope.set(reshape(x, shape));
  };
}

Lowering import_expand_dims(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  return [](Scope& scope) {
    const Tensor x = scope.input(0);
    scope.set(expand(x, resolve_axis(scope.one_int(1), x.rank() + 1)));
  };
}

Lowering import_broadcast_to(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  return [](Scope& scope) { scope.set(broadcast(scope.input(0), scope.ints(1))); };
}

Lowering import_broadcast_args(Op& op) {
  op.sets_shape(0);
  op.sets_shape(1);
  return [](Scope& scope) {
    scope.set(integers(scope.graph(), graph::broadcast_shapes(scope.ints(0), scope.ints(1)),
                       Type::Int64));
  };
}

Lowering import_fill(Op& op) {
  op.sets_shape(0);
  op.expect_same_type({1});
  return [](Scope& scope) { scope.set(broadcast(reshape(scope.input(1), {}), scope.ints(0))); };
}

Lowering import_range(Op& op) {
  op.expect_same_type({0, 1, 2});
  for (size_t i = 0; i < 3; ++i) op.sets_shape(i, kFloat | kInteger);
  return [](Scope& scope) {
    const Scalar start = scope.values(0).at(0);
    const Scalar step = scope.values(2).at(0);
    const Scalar span = evaluate(ScalarOp::Sub, std::array{scope.values(1).at(0), start});
    const double steps = start.type == ScalarType::Float ? span.as_float() / step.as_float()
                                                         : span.number() / step.number();
    require(steps >= 0 && steps <= INT32_MAX,
            "a step of {} does not lead from the start to the limit", step.number());
    const Tensor counter =
        cast(iota(scope.graph(), static_cast<int64_t>(std::ceil(steps))), scope.input(0).type());
    scope.set(reshape(scope.input(0), {}) + counter * reshape(scope.input(2), {}));
  };
}

OpEntry shape_reader(std::string_view name, const std::function<Tensor(Tensor)>& function) {
  return {name, kAnyKind, [function](Op& op) -> Lowering {
            op.reads_only_shape();
            return [function](Scope& scope) { scope.set(function(scope.input(0))); };
          }};
}

}  // namespace

OpFamily shape_ops() {
  return {"Shapes",
          true,
          {
              {"BROADCAST_ARGS", kInteger, import_broadcast_args},
              {"BROADCAST_TO", kAnyKind, import_broadcast_to},
              {"EXPAND_DIMS", kAnyKind, import_expand_dims},
              {"FILL", kAnyKind, import_fill, "", 1},
              {"RANGE", kFloat | kInteger, import_range},
              shape_reader("RANK",
                           [](Tensor x) {
                             return scalar(x.graph(), Type::Int32,
                                           {ScalarType::Int, std::ssize(x.shape())});
                           }),
              {"RESHAPE", kAnyKind, import_reshape},
              shape_reader("SHAPE",
                           [](Tensor x) { return integers(x.graph(), x.shape(), Type::Int64); }),
              {"SQUEEZE", kAnyKind, import_squeeze},
              shape_reader("ZEROS_LIKE",
                           [](Tensor x) { return broadcast(scalar_like(x, 0), x.shape()); }),
          }};
}

}  // namespace litejet::import
