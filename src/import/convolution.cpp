#include "import/convolution.h"

#include "import/families.h"
#include "import/lengths.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

using graph::Sliding;

/// Gives the input a stand-in that the filter can slide over.
template <typename Params>
std::pair<Sweep, Sweep> sweep_input(Scope& scope, Tensor filter, const Params& params) {
  const host::StrideParams& strides = params.strides;
  Padded x = expect_rank(scope.padded(0), 4, "input");
  const Scalar zero = stored_zero(scope.op().input(0));
  const Sweep rows = sweep(x, 1, zero, strides.padding, filter.size(1), strides.stride_height,
                           params.dilation_height);
  const Sweep columns = sweep(x, 2, zero, strides.padding, filter.size(2), strides.stride_width,
                              params.dilation_width);
  require(x.is_full(3), "its channels depend on values computed on the device");
  scope.stand_in(0, x);
  return {rows, columns};
}

void cut_output(const Scope& scope, const Sweep& rows, const Sweep& columns) {
  scope.cut({scope.padded(0).length(0), rows.outputs, columns.outputs, scope.output().size(3)});
}

Lowering import_conv_2d(Op& op) {
  const auto params = op.params<host::ConvParams>();
  const WeightedOperands operands{.activation = params.activation};
  expect_weighted(op, operands);
  expect_strides(params.strides);
  return [=](Scope& scope) {
    const Tensor filter = expect_rank(weighted_weights(scope, operands), 4, "filter");
    const auto [rows, columns] = sweep_input(scope, filter, params);
    scope.set(convolve(scope, operands, weighted_input(scope, operands), filter, rows.window,
                       columns.window));
    cut_output(scope, rows, columns);
  };
}

Lowering import_depthwise(Op& op) {
  const auto params = op.params<host::DepthwiseParams>();
  const WeightedOperands operands{.channel_axis = 3, .activation = params.activation};
  expect_weighted(op, operands);
  expect_strides(params.strides);
  return [=](Scope& scope) {
    const Tensor filter = expect_rank(weighted_weights(scope, operands), 4, "filter");
    const auto [rows, columns] = sweep_input(scope, filter, params);
    const Tensor x = weighted_input(scope, operands);
    const auto sums = [&](Tensor input, Tensor w, Scalar fill, int64_t zero) {
      if (zero != 0) w = folded(cast(w - static_cast<double>(zero), Type::Int16));
      return depthwise(input, w, {rows.window, columns.window, ScalarOp::Add, fill});
    };
    const auto totals = [](Tensor w) { return reshape(reduce(ScalarOp::Add, w, {0, 1}), {-1}); };
    scope.set(weighted_sum(
        scope, operands,
        {x, reshape(filter, {filter.size(1), filter.size(2), filter.size(3)}), sums, totals}));
    cut_output(scope, rows, columns);
  };
}

/// Consecutive phases along one axis of a transposed convolution, and the window that they share.
struct Phases {
  int64_t first;
  int64_t count;
  Sliding window;
};

/// Where the stride does not divide the filter, the later phases have a tap less. Integers can
/// multiply by zero in its place, whereas floats would spread a NaN or an infinity.
std::vector<Phases> group_phases(const Sliding& axis, int64_t size, bool is_float) {
  const auto window = [&](int64_t taps) {
    return Sliding{.size = taps, .before = taps - 1, .outputs = ceil_div(size, axis.stride)};
  };
  const int64_t taps = ceil_div(axis.size, axis.stride);
  const int64_t full = axis.size % axis.stride;
  if (full == 0 || !is_float) return {{0, axis.stride, window(taps)}};
  return {{0, full, window(taps)}, {full, axis.stride - full, window(taps - 1)}};
}

/// [N, rows, columns, phases, channels], for a filter [channels, taps, phases, taps, phases,
/// depth].
Tensor convolve_phases(const Scope& scope, const WeightedOperands& operands, Tensor x, Tensor w,
                       Phases rows, Phases columns) {
  if (rows.window.size == 0 || columns.window.size == 0) {  // only the bias reaches them
    rows.window = {.outputs = rows.window.outputs};
    columns.window = {.outputs = columns.window.outputs};
    x = broadcast(scalar_like(x, 0), x.shape());
  }
  const int64_t channels = w.size(0);
  const bool is_constant = w.node().is<graph::Constant>();
  for (const auto& [axis, phases] : {std::pair<size_t, Phases>{1, rows}, {3, columns}}) {
    w = slice(w, axis, phases.window.size - 1, phases.window.size, -1);
    w = slice(w, axis + 1, phases.first, phases.count);
  }
  w = reshape(transpose(w, {2, 4, 0, 1, 3, 5}), {-1, w.size(1), w.size(3), w.size(5)});
  return reshape(
      convolve(scope, operands, x, is_constant ? folded(w) : w, rows.window, columns.window),
      {x.size(0), rows.window.outputs, columns.window.outputs, -1, channels});
}

/// Outputs a stride apart use the same taps. So an ordinary convolution computes each such phase as
/// channels of its own, with no zeros multiplied, and the phases are interleaved afterwards.
Padded transposed_convolution(Scope& scope, const WeightedOperands& operands,
                              const host::StrideParams& strides, const Size& height,
                              const Size& width) {
  const Padded images = expect_rank(scope.padded(operands.input), 4, "input");
  require(images.is_full(3), "its channels depend on values computed on the device");
  scope.stand_in(operands.input,
                 masked(images, {1, 2}, stored_zero(scope.op().input(operands.input))));
  const Tensor x = weighted_input(scope, operands);
  const Tensor filter = expect_rank(weighted_weights(scope, operands), 4, "filter");
  const Shape room = capacity_for({height, width});
  const Sweep vertical =
      measure_sweep(height, room[0], strides.padding, filter.size(1), strides.stride_height);
  const Sweep horizontal =
      measure_sweep(width, room[1], strides.padding, filter.size(2), strides.stride_width);
  scope.check_order(
      {{distance(vertical.outputs, images.length(1)), 0},
       {distance(horizontal.outputs, images.length(2)), 0}},
      text("an output of {}x{} does not fit the input {}", room[0], room[1], describe(x.shape())));
  const Sliding& down = vertical.window;
  const Sliding& across = horizontal.window;
  const int64_t channels = filter.size(0);
  Tensor w = pad(filter, Shape(4),
                 {0, round_up(down.size, down.stride) - down.size,
                  round_up(across.size, across.stride) - across.size, 0},
                 scalar_like(filter, static_cast<double>(weight_zero(scope, operands))));
  w = reshape(w, {channels, -1, down.stride, w.size(2) / across.stride, across.stride, w.size(3)});
  if (filter.node().is<graph::Constant>()) w = folded(w);

  Tensors parts;
  std::vector<int64_t> places(static_cast<size_t>(down.stride * across.stride));
  int64_t next = 0;
  for (const Phases& rows : group_phases(down, room[0] + vertical.before.most(), x.is_float())) {
    for (const Phases& columns :
         group_phases(across, room[1] + horizontal.before.most(), x.is_float())) {
      parts.push_back(convolve_phases(scope, operands, x, w, rows, columns));
      for (int64_t i = 0; i < rows.count * columns.count; ++i) {
        const int64_t row = rows.first + i / columns.count;
        places[static_cast<size_t>(row * across.stride + columns.first + i % columns.count)] =
            next++;
      }
    }
  }
  Tensor result = concat(parts, 3);
  if (!std::ranges::is_sorted(places)) result = gather(result, integers(x.graph(), places), 3);
  const Shape grid{x.size(0), result.size(1), result.size(2), down.stride, across.stride, channels};
  result = reshape(transpose(reshape(result, grid), {0, 1, 3, 2, 4, 5}),
                   {grid[0], grid[1] * down.stride, grid[2] * across.stride, channels});
  return {live_slice(live_slice(result, 1, vertical.before, height), 2, horizontal.before, width),
          {images.length(0), height, width, channels}};
}

Lowering import_transpose_conv(Op& op) {
  const auto params = op.params<host::TransposeConvParams>();
  const WeightedOperands operands{.input = 2, .bias = 3, .activation = params.activation};
  expect_weighted(op, operands);
  op.sets_shape(0);
  return [=, strides = expect_strides(params.strides)](Scope& scope) {
    const Sizes shape = scope.sizes(0);
    require(shape.size() == 4, "its output shape has {} sizes", shape.size());
    scope.set(transposed_convolution(scope, operands, strides, shape[1], shape[2]));
  };
}

/// MediaPipe cuts off the padding that a forward convolution of the same input would add.
int64_t spread_size(host::Padding padding, int64_t input, int64_t size, int64_t stride) {
  const int64_t reach = padding == host::Padding::Same ? (input - 1) % stride + 1 : size;
  return (input - 1) * stride + std::min(reach, size);
}

Lowering import_transpose_conv_with_bias(Op& op) {
  const WeightedOperands operands;
  expect_weighted(op, operands);
  return [=, strides = expect_strides(op.params<host::StrideParams>())](Scope& scope) {
    const Tensor x = expect_rank(weighted_input(scope, operands), 4, "input");
    const Tensor filter = expect_rank(weighted_weights(scope, operands), 4, "filter");
    scope.set(transposed_convolution(
        scope, operands, strides,
        spread_size(strides.padding, x.size(1), filter.size(1), strides.stride_height),
        spread_size(strides.padding, x.size(2), filter.size(2), strides.stride_width)));
  };
}

}  // namespace

Tensor convolve(const Scope& scope, const WeightedOperands& operands, Tensor x, Tensor filter,
                const Sliding& rows, const Sliding& columns) {
  return weighted_sum(
      scope, operands,
      {x, filter,
       [&](Tensor input, Tensor w, Scalar fill, int64_t zero) {
         return convolution(input, w, {rows, columns, fill, zero});
       },
       [](Tensor w) { return reshape(reduce(ScalarOp::Add, w, {1, 2, 3}), {-1}); }});
}

OpFamily convolution_ops() {
  return {"Convolutions",
          false,
          {
              {"CONV_2D", kReal, import_conv_2d, "Groups, dilation and computed filters included"},
              {"CONV_3D", kFloat, import_conv_3d},
              {"CONV_3D_TRANSPOSE", kFloat, import_conv_3d_transpose, "", 2},
              {"Convolution2DTransposeBias", kFloat, import_transpose_conv_with_bias,
               "MediaPipe's custom op"},
              {"DEPTHWISE_CONV_2D", kReal, import_depthwise},
              {"TRANSPOSE_CONV", kReal, import_transpose_conv, "", 2},
          }};
}

}  // namespace litejet::import
