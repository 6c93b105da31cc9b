#include <cmath>

#include "import/families.h"
#include "import/quantization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

using graph::Sliding;

host::PoolParams pool_params(Op& op) {
  op.expect_same_type({0});
  const auto params = op.params<host::PoolParams>();
  expect_strides(params.strides);
  expect_clamp(params.activation);
  require(params.filter_height > 0 && params.filter_width > 0, "its window is empty");
  return params;
}

/// A pool's input, made ready, and its way over that.
struct Pooling {
  Pooling(Padded input, const host::PoolParams& params, ScalarOp scalar_op)
      : x(std::move(input)),
        op(scalar_op),
        fill(graph::identity_of(op, x.type())),
        rows(sweep(x, 1, fill, params.strides.padding, params.filter_height,
                   params.strides.stride_height)),
        columns(sweep(x, 2, fill, params.strides.padding, params.filter_width,
                      params.strides.stride_width)) {}

  Padded result() const {
    return {pool(x, {rows.window, columns.window, op, fill}),
            {x.length(0), rows.outputs, columns.outputs, x.length(3)}};
  }

  Padded x;
  ScalarOp op;
  Scalar fill;
  Sweep rows;
  Sweep columns;
};

/// How many of each window's taps along one axis lie inside the input.
Tensor taps_inside(Tensor sums, size_t axis, const Sweep& sweep, host::Padding padding) {
  const Sliding& window = sweep.window;
  graph::Graph& graph = sums.graph();
  const Size overhang = (sweep.outputs - 1) * window.stride + window.size - sweep.input;
  if (padding == host::Padding::Valid || overhang.most() <= 0)
    return Size(window.size).value(graph);
  const Tensor start =
      iota(graph, sums.size(axis)) * static_cast<double>(window.stride) - sweep.before.value(graph);
  const Tensor end = minimum(start + static_cast<double>(window.size), sweep.input.value(graph));
  return along(maximum(end - maximum(start, 0), 1), axis, 4);
}

Padded average(const Padded& x, const host::PoolParams& params) {
  const Pooling pooling(x, params, ScalarOp::Add);
  const Padded sums = pooling.result();
  const host::Padding padding = params.strides.padding;
  const Tensor counts =
      taps_inside(sums, 1, pooling.rows, padding) * taps_inside(sums, 2, pooling.columns, padding);
  if (x.is_float()) return {sums / cast(counts, Type::Float32), sums.lengths()};
  return {(sums + select(less(0, sums), counts >> 1, -(counts >> 1))) / counts, sums.lengths()};
}

Padded largest(const Padded& x, const host::PoolParams& params) {
  return Pooling(x, params, ScalarOp::Max).result();
}

Padded root_mean_square(const Padded& x, const host::PoolParams& params) {
  const Padded mean = average({x * x, x.lengths()}, params);
  return {saturate_overflow(unary(ScalarOp::Sqrt, mean)), mean.lengths()};
}

OpEntry pooling(std::string_view name, Kinds kinds,
                Padded (*function)(const Padded&, const host::PoolParams&)) {
  return {name, kinds, [function](Op& op) -> Lowering {
            return [function, params = pool_params(op)](Scope& scope) {
              const Padded pooled = function(expect_rank(scope.padded(0), 4, "input"), params);
              const TensorInfo& output = scope.op().output();
              scope.set(pooled.is_float() ? activate(pooled, params.activation)
                                          : saturate(centered(pooled, output), output,
                                                     bounds_of(params.activation)));
              scope.cut(pooled.lengths());
            };
          }};
}

/// The second output is each maximum's row-major position in its window. MediaPipe adds a tenth, so
/// that truncation gives it back.
Lowering import_pool_with_positions(Op& op) {
  require(op.output(1).is(kFloat | kInteger), "its positions are neither float nor int");
  return [params = pool_params(op)](Scope& scope) {
    const Tensor x = expect_rank(scope.input(0), 4, "input");
    const Pooling pooling(x, params, ScalarOp::Max);
    const Sliding& rows = pooling.rows.window;
    const Sliding& columns = pooling.columns.window;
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
    scope.set(activate(pooling.result(), params.activation), 0);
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
