// Ops that read, make or change shapes.
#include <algorithm>
#include <cmath>

#include "import/families.h"
#include "import/lengths.h"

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
    scope.set(checked_reshape(scope, scope.padded(0),
                              has_operand && scope.input(1).rank() == 1
                                  ? scope.sizes(1)
                                  : Sizes(listed.begin(), listed.end())));
  };
}

Lowering import_squeeze(Op& op) {
  op.expect_same_type({0});
  return [listed = listed_dimensions(op)](Scope& scope) {
    const Padded x = scope.padded(0);
    Sizes shape;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      const Size length = x.length(axis);
      require(!listed.empty() || length.known() || length.least() > 1,
              "its output's rank depends on values computed on the device");
      const bool is_listed = std::ranges::any_of(
          listed, [&](int64_t other) { return resolve_axis(other, x.rank()) == axis; });
      if (listed.empty() ? length != 1 : !is_listed) shape.push_back(length);
    }
    scope.set(checked_reshape(scope, x, shape));
  };
}

Lowering import_expand_dims(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  return [](Scope& scope) {
    const Padded x = scope.padded(0);
    scope.set(live_expand(x, resolve_axis(scope.one_int(1), x.rank() + 1)));
  };
}

Lowering import_broadcast_to(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  return [](Scope& scope) { scope.set(checked_broadcast(scope, scope.padded(0), scope.sizes(1))); };
}

Lowering import_broadcast_args(Op& op) {
  op.sets_shape(0);
  op.sets_shape(1);
  return [](Scope& scope) {
    Sizes longer = scope.sizes(0);
    Sizes shorter = scope.sizes(1);
    if (longer.size() < shorter.size()) longer.swap(shorter);
    std::transform(shorter.rbegin(), shorter.rend(), longer.rbegin(), longer.rbegin(),
                   [&](const Size& a, const Size& b) { return broadcast_length(scope, a, b); });
    scope.set(vector_of(scope.graph(), longer));
  };
}

Lowering import_fill(Op& op) {
  op.sets_shape(0);
  op.expect_same_type({1});
  return [](Scope& scope) {
    scope.set(checked_broadcast(scope, reshape(scope.input(1), {}), scope.sizes(0)));
  };
}

/// A scalar as an integer, which a float is only if it is constant or was cast from one.
Size whole_number(Tensor x) {
  const auto keeps_value = [](const graph::Node& node) {
    return node.is<graph::Reshape>() ||
           (node.is<graph::Cast>() && !node.as<graph::Cast>().keeps_bits);
  };
  while (x.type() == Type::Float32 && keeps_value(x.node())) x = {&x.graph(), x.node().inputs[0]};
  if (!x.is_float()) return sizes_in(x).at(0);
  const auto values = known_values(x);
  const double value = values ? values->at(0).number() : NAN;
  require(value == std::floor(value) && std::abs(value) <= INT32_MAX,
          "its output's shape depends on values computed on the device");
  return static_cast<int64_t>(value);
}

Size range_length(const Scope& scope) {
  const Scalar step = scope.values(2).at(0);
  const std::string problem =
      text("a step of {} does not lead from the start to the limit", step.number());
  if (known_values(scope.input(0)) && known_values(scope.input(1))) {
    const Scalar span =
        evaluate(ScalarOp::Sub, std::array{scope.values(1).at(0), scope.values(0).at(0)});
    const double steps = step.type == ScalarType::Float ? span.as_float() / step.as_float()
                                                        : span.number() / step.number();
    require(steps >= 0 && steps <= INT32_MAX, "{}", problem);
    return static_cast<int64_t>(std::ceil(steps));
  }
  const int64_t stride = whole_number(scope.input(2)).least();
  require(stride != 0, "{}", problem);
  const Size span =
      (whole_number(scope.input(1)) - whole_number(scope.input(0))) * (stride > 0 ? 1 : -1);
  scope.check_order({{0, span}}, problem);
  return (span + (std::abs(stride) - 1)) / std::abs(stride);
}

Lowering import_range(Op& op) {
  op.expect_same_type({0, 1, 2});
  for (size_t i = 0; i < 3; ++i) op.sets_shape(i, kFloat | kInteger);
  return [](Scope& scope) {
    const Sizes length{range_length(scope)};
    const Tensor counter =
        cast(iota(scope.graph(), capacity_for(length)[0]), scope.input(0).type());
    scope.set({reshape(scope.input(0), {}) + counter * reshape(scope.input(2), {}), length});
  };
}

/// Each length is bounded by its capacity, so that ops which take it for a size can be planned.
Padded shape_of(const Padded& x) {
  Sizes lengths = x.lengths();
  for (size_t axis = 0; axis < x.rank(); ++axis)
    lengths[axis] = clamp(lengths[axis], 0, x.size(axis));
  return vector_of(x.graph(), lengths);
}

OpEntry shape_reader(std::string_view name, const std::function<Padded(const Padded&)>& function) {
  return {name, kAnyKind, [function](Op& op) -> Lowering {
            op.reads_only_shape();
            return [function](Scope& scope) { scope.set(function(scope.padded(0))); };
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
              shape_reader("SHAPE", shape_of),
              {"SQUEEZE", kAnyKind, import_squeeze},
              shape_reader("ZEROS_LIKE",
                           [](const Padded& x) {
                             return Padded(broadcast(scalar_like(x, 0), x.shape()), x.lengths());
                           }),
          }};
}

}  // namespace litejet::import
