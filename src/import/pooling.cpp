#include <cmath>

#include "import/families.h"
#include "import/quantization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

using graph::Sliding;
using graph::Window;

host::PoolParams pool_params(Op& op) {
  op.expect_same_type({0});
  const auto params = op.params<host::PoolParams>();
  expect_strides(params.strides);
  expect_clamp(params.activation);
  require(params.filter_height > 0 && params.filter_width > 0, "its window is empty");
  return params;
}

Window window_over(const host::PoolParams& params, int64_t height, int64_t width, ScalarOp op,
                   Type type) {
  return {slide(params.strides.padding, height, params.filter_height, params.strides.stride_height),
          slide(params.strides.padding, width, params.filter_width, params.strides.stride_width),
          op, graph::identity_of(op, type)};
}

/// How many of each window's taps along one axis lie inside the input.
Tensor taps_inside(Tensor x, size_t axis, const Sliding& sliding) {
  const auto size = static_cast<double>(sliding.size);
  if ((sliding.outputs - 1) * sliding.stride + sliding.size <= x.size(axis)) {
    return scalar(x.graph(), Type::Int32, {ScalarType::Int, sliding.size});
  }
  const Tensor start = iota(x.graph(), sliding.outputs) * static_cast<double>(sliding.stride) -
                       static_cast<double>(sliding.before);
  return along(minimum(start + size, static_cast<double>(x.size(axis))) - maximum(start, 0), axis,
               4);
}

Tensor average(Tensor x, const host::PoolParams& params) {
  const Window window = window_over(params, x.size(1), x.size(2), ScalarOp::Add, x.type());
  const Tensor sums = pool(x, window);
  const Tensor counts = taps_inside(x, 1, window.rows) * taps_inside(x, 2, window.columns);
  if (x.is_float()) return sums / cast(counts, Type::Float32);
  return (sums + select(less(0, sums), counts >> 1, -(counts >> 1))) / counts;
}

Tensor largest(Tensor x, const host::PoolParams& params) {
  return pool(x, window_over(params, x.size(1), x.size(2), ScalarOp::Max, x.type()));
}

Tensor root_mean_square(Tensor x, const host::PoolParams& params) {
  return saturate_overflow(unary(ScalarOp::Sqrt, average(x * x, params)));
}

OpEntry pooling(std::string_view name, Kinds kinds,
                Tensor (*function)(Tensor, const host::PoolParams&)) {
  return {name, kinds, [function](Op& op) -> Lowering {
            return [function, params = pool_params(op)](Scope& scope) {
              const Tensor pooled = function(expect_rank(scope.input(0), 4, "input"), params);
              const TensorInfo& output = scope.op().output();
              scope.set(pooled.is_float() ? activate(pooled, params.activation)
                                          : saturate(centered(pooled, output), output,
                                                     bounds_of(params.activation)));
            };
          }};
}

/// The second output is each maximum's row-major position in its window. MediaPipe adds a tenth, so
/// that truncation gives it back.
Lowering import_pool_with_positions(Op& op) {
  require(op.output(1).is(kFloat | kInteger), "its positions are neither float nor int");
  return [params = pool_params(op)](Scope& scope) {
    const Tensor x = expect_rank(scope.input(0), 4, "input");
    const auto [rows, columns, max_op, fill] =
        window_over(params, x.size(1), x.size(2), ScalarOp::Max, x.type());
    const Tensor padded = pad(x, {0, rows.before, columns.before, 0},
                              {0, rows.size, columns.size, 0}, scalar_like(x, -HUGE_VAL));
    Tensor best = scalar_like(x, -HUGE_VAL);
    Tensor position = scalar_like(x, 0);
    for (int64_t tap = 0; tap < rows.size * columns.size; ++tap) {
      const Tensor value = slice(slice(padded, 1, tap / columns.size, rows.outputs, rows.stride), 2,
                                 tap % columns.size, columns.outputs, columns.stride);
      position = select(less(best, value), static_cast<double>(tap), position);
      best = maximum(best, value);
    }
    scope.set(activate(largest(x, params), params.activation), 0);
    scope.set(position + 0.1, 1);
  };
}

/// MediaPipe's output has a window's size for each input, whatever the stride and the padding.
Sliding unpooling_window(int64_t inputs, int64_t size, int64_t stride) {
  return {.size = size,
          .stride = stride,
          .before = std::max<int64_t>(0, (inputs - 1) * (stride - size)) / 2,
          .outputs = inputs};
}

/// Each output looks at the windows that cover it, and takes the value of any that points at it.
Lowering import_unpool(Op& op) {
  op.expect(1, kFloat | kInteger);
  return [params = pool_params(op)](Scope& scope) {
    const Tensor x = expect_rank(scope.input(0), 4, "input");
    const Tensor positions = cast(reshape(scope.input(1), x.shape()), Type::Int32);
    const Sliding rows =
        unpooling_window(x.size(1), params.filter_height, params.strides.stride_height);
    const Sliding columns =
        unpooling_window(x.size(2), params.filter_width, params.strides.stride_width);
    struct Cover {
      Tensor source;
      Tensor tap;
      Tensor exists;
    };
    const auto cover = [&](const Sliding& sliding, size_t axis, int64_t back) {
      const Tensor at =
          iota(scope.graph(), sliding.outputs * sliding.size) + static_cast<double>(sliding.before);
      const Tensor source = at / static_cast<double>(sliding.stride) - static_cast<double>(back);
      const Tensor tap = at - source * static_cast<double>(sliding.stride);
      const Tensor exists = less_equal(0, source) &
                            less(source, static_cast<double>(x.size(axis))) &
                            less(tap, static_cast<double>(sliding.size));
      return Cover{source, along(tap, axis, 4), along(exists, axis, 4)};
    };
    Tensor result = scalar_like(x, 0);
    // In the input's order, so that the later of two values for one place wins.
    for (int64_t up = ceil_div(rows.size, rows.stride); up-- > 0;) {
      for (int64_t left = ceil_div(columns.size, columns.stride); left-- > 0;) {
        const Cover row = cover(rows, 1, up);
        const Cover column = cover(columns, 2, left);
        const auto spread = [&](Tensor values) {
          return gather(gather(values, row.source, 1), column.source, 2);
        };
        const Tensor points_here =
            equal(spread(positions), row.tap * static_cast<double>(columns.size) + column.tap);
        result = select(points_here & row.exists & column.exists, spread(x), result);
      }
    }
    scope.set(result);
  };
}

}  // namespace

OpFamily pooling_ops() {
  return {
      "Pooling",
      false,
      {
          pooling("AVERAGE_POOL_2D", kReal, average),
          pooling("L2_POOL_2D", kFloat, root_mean_square),
          pooling("MAX_POOL_2D", kReal, largest),
          {"MaxPoolingWithArgmax2D", kFloat, import_pool_with_positions, "MediaPipe's custom op"},
          {"MaxUnpooling2D", kFloat, import_unpool, "MediaPipe's custom op"},
      }};
}

}  // namespace litejet::import
