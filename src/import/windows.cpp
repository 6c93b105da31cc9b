// Reductions over windows that slide along any axes.
#include <algorithm>

#include "host/stablehlo_params.h"
#include "import/combiner.h"
#include "import/families.h"
#include "import/limits.h"
#include "import/sliding.h"
#include "import/spreading.h"

namespace litejet::import {
namespace {

using Sizes64 = std::span<const int64_t>;

std::vector<graph::Sliding> slide_all(Tensor x, Sizes64 sizes, Sizes64 strides, Sizes64 dilations) {
  require(std::min({sizes.size(), strides.size(), dilations.size()}) >= x.rank(),
          "its window has fewer axes than {}", describe(x.shape()));
  std::vector<graph::Sliding> axes;
  for (size_t i = 0; i < x.rank(); ++i) {
    const auto [least, most] = std::minmax({sizes[i], strides[i], dilations[i]});
    require(least > 0 && most <= kMaxElements,
            "its window's size, stride and dilation are {}, {} and {}", sizes[i], strides[i],
            dilations[i]);
    axes.push_back(slide(host::Padding::Valid, x.size(i), sizes[i], strides[i], dilations[i]));
  }
  return axes;
}

/// Two axes at a time, as images.
Tensor reduce_windows(ScalarOp op, Tensor x, Tensor initial,
                      const std::vector<graph::Sliding>& axes) {
  if (x.type() == Type::Bool) op = logical(op);
  const bool is_logical = op == ScalarOp::And || op == ScalarOp::Or;
  const Type type = is_logical ? Type::Bool : full_type(scalar_type(x.type()));
  x = cast(x, type);
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const graph::Sliding& rows = axes[axis];
    if (rows.size == 1 || rows.outputs == 0 || x.size() == 0) {
      Shape shape = x.shape();
      shape[axis] = rows.outputs;
      x = x.size() == 0 ? reshape(x, shape) : slice(x, axis, 0, rows.outputs, rows.stride);
      continue;
    }
    Shape shape = x.shape();
    Shape image{element_count(std::span(shape).first(axis)), x.size(axis), 1, -1};
    graph::Window window{.rows = rows, .op = op, .fill = graph::identity_of(op, type)};
    shape[axis] = rows.outputs;
    if (axis + 1 < axes.size() && axes[axis + 1].size > 1) {
      window.columns = axes[++axis];
      image[2] = x.size(axis);
      shape[axis] = window.columns.outputs;
    }
    x = reshape(pool(reshape(x, image), window), shape);
  }
  return binary(op, reshape(cast(initial, type), {}), x);
}

Lowering import_reduce_window(Op& op) {
  op.expect_same_type({0, 1});
  for (const size_t i : {2U, 3U, 4U}) op.sets_shape(i);
  using enum ScalarOp;
  constexpr std::array kFunctions{Add, Mul, Min, Max, And, Or};
  const int function = op.params<int>();
  require(function >= 1 && function <= std::ssize(kFunctions), "its function is unknown");
  return [combine = kFunctions.at(static_cast<size_t>(function - 1))](Scope& scope) {
    const Tensor x = scope.input(0);
    scope.set(reduce_windows(combine, x, scope.input(1),
                             slide_all(x, scope.ints(2), scope.ints(3), scope.ints(4))));
  };
}

Lowering import_stablehlo_reduce_window(Op& op) {
  op.expect_same_type({0, 1});
  const auto params = op.params<host::StablehloReduceWindowParams>();
  const std::optional<ScalarOp> combine = read_combiner(op, params.subgraph);
  if (!combine) fail("its subgraph is empty");
  return [params, combine = *combine](Scope& scope) {
    Tensor x = scope.input(0);
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      const auto [before, after] = params.padding.at(axis);
      x = spread(x, axis, {params.input_dilations.at(axis), before, after}, scope.input(1));
    }
    scope.set(reduce_windows(combine, x, scope.input(1),
                             slide_all(x, params.sizes, params.strides, params.dilations)));
  };
}

}  // namespace

OpFamily window_ops() {
  constexpr std::string_view kNote = "Its minimum and maximum pass over a NaN";
  return {"Windows",
          false,
          {
              {"REDUCE_WINDOW", kNumber | kBool, import_reduce_window, kNote},
              {"STABLEHLO_REDUCE_WINDOW", kNumber | kBool, import_stablehlo_reduce_window, kNote},
          }};
}

}  // namespace litejet::import
