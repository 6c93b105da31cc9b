#include "import/families.h"
#include "import/sliding.h"
#include "import/weighted_sum.h"

namespace litejet::import {
namespace {

using graph::Sliding;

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

Lowering import_conv_2d(Op& op) {
  const auto params = op.params<host::ConvParams>();
  const WeightedOperands operands{.activation = params.activation};
  expect_weighted(op, operands);
  return [=, strides = expect_strides(params.strides)](Scope& scope) {
    const Tensor x = expect_rank(weighted_input(scope, operands), 4, "input");
    const Tensor filter = expect_rank(weighted_weights(scope, operands), 4, "filter");
    scope.set(convolve(scope, operands, x, filter,
                       slide(strides.padding, x.size(1), filter.size(1), strides.stride_height,
                             params.dilation_height),
                       slide(strides.padding, x.size(2), filter.size(2), strides.stride_width,
                             params.dilation_width)));
  };
}

Lowering import_depthwise(Op& op) {
  const auto params = op.params<host::DepthwiseParams>();
  const WeightedOperands operands{.channel_axis = 3, .activation = params.activation};
  expect_weighted(op, operands);
  return [=, strides = expect_strides(params.strides)](Scope& scope) {
    const Tensor x = expect_rank(weighted_input(scope, operands), 4, "input");
    const Tensor filter = expect_rank(weighted_weights(scope, operands), 4, "filter");
    const Sliding rows = slide(strides.padding, x.size(1), filter.size(1), strides.stride_height,
                               params.dilation_height);
    const Sliding columns = slide(strides.padding, x.size(2), filter.size(2), strides.stride_width,
                                  params.dilation_width);
    const auto sums = [&](Tensor input, Tensor w, Scalar fill, int64_t zero) {
      if (zero != 0) w = folded(cast(w - static_cast<double>(zero), Type::Int16));
      return depthwise(input, w, {rows, columns, ScalarOp::Add, fill});
    };
    const auto totals = [](Tensor w) { return reshape(reduce(ScalarOp::Add, w, {0, 1}), {-1}); };
    scope.set(weighted_sum(
        scope, operands,
        {x, reshape(filter, {filter.size(1), filter.size(2), filter.size(3)}), sums, totals}));
  };
}

/// The planes under each position of the window become channels of a two-dimensional convolution.
Lowering import_conv_3d(Op& op) {
  const auto params = op.params<host::Conv3dParams>();
  const WeightedOperands operands{.channel_axis = 4, .activation = params.activation};
  expect_weighted(op, operands);
  require(params.stride_depth > 0 && params.dilation_depth > 0, "its strides are not positive");
  return [=, strides = expect_strides(params.strides)](Scope& scope) {
    const Tensor x = expect_rank(weighted_input(scope, operands), 5, "input");
    const Tensor filter = expect_rank(weighted_weights(scope, operands), 5, "filter");
    const Sliding depth = slide(strides.padding, x.size(1), filter.size(0), params.stride_depth,
                                params.dilation_depth);
    const Tensor padded =
        pad_axis(x, 1, depth.before, depth.size * depth.dilation, scalar_like(x, 0));
    Tensors planes;
    for (int64_t tap = 0; tap < depth.size; ++tap)
      planes.push_back(slice(padded, 1, tap * depth.dilation, depth.outputs, depth.stride));
    const int64_t channels = depth.size * x.size(4);
    const Tensor result = convolve(
        scope, operands,
        reshape(concat(planes, 4), {x.size(0) * depth.outputs, x.size(2), x.size(3), channels}),
        reshape(transpose(filter, {4, 1, 2, 0, 3}),
                {filter.size(4), filter.size(1), filter.size(2), channels}),
        slide(strides.padding, x.size(2), filter.size(1), strides.stride_height,
              params.dilation_height),
        slide(strides.padding, x.size(3), filter.size(2), strides.stride_width,
              params.dilation_width));
    scope.set(reshape(result,
                      {x.size(0), depth.outputs, result.size(1), result.size(2), result.size(3)}));
  };
}

/// Outputs a stride apart use the same taps. So an ordinary convolution computes each such phase as
/// channels of its own, with no zeros multiplied, and the phases are interleaved afterwards.
Tensor transposed_convolution(const Scope& scope, const WeightedOperands& operands,
                              const host::StrideParams& strides, Tensor x, Tensor filter,
                              int64_t height, int64_t width) {
  const Sliding down = slide(strides.padding, height, filter.size(1), strides.stride_height);
  const Sliding across = slide(strides.padding, width, filter.size(2), strides.stride_width);
  require(down.outputs == x.size(1) && across.outputs == x.size(2),
          "an output of {}x{} does not fit the input {}", height, width, describe(x.shape()));
  const auto phase_window = [](const Sliding& axis, int64_t size) {
    const int64_t taps = ceil_div(axis.size, axis.stride);
    return Sliding{
        .size = taps, .before = taps - 1, .outputs = ceil_div(size + axis.before, axis.stride)};
  };
  const Sliding rows = phase_window(down, height);
  const Sliding columns = phase_window(across, width);

  const int64_t channels = filter.size(0);
  const bool is_constant = filter.node().is<graph::Constant>();
  Tensor w =
      pad(filter, Shape(4),
          {0, rows.size * down.stride - down.size, columns.size * across.stride - across.size, 0},
          scalar_like(filter, static_cast<double>(weight_zero(scope, operands))));
  w = reshape(w, {channels, rows.size, down.stride, columns.size, across.stride, filter.size(3)});
  w = slice(slice(w, 1, rows.size - 1, rows.size, -1), 3, columns.size - 1, columns.size, -1);
  w = reshape(transpose(w, {2, 4, 0, 1, 3, 5}), {-1, rows.size, columns.size, filter.size(3)});

  Tensor result = convolve(scope, operands, x, is_constant ? folded(w) : w, rows, columns);
  result = reshape(
      result, {x.size(0), rows.outputs, columns.outputs, down.stride, across.stride, channels});
  result =
      reshape(transpose(result, {0, 1, 3, 2, 4, 5}),
              {x.size(0), rows.outputs * down.stride, columns.outputs * across.stride, channels});
  return slice(slice(result, 1, down.before, height), 2, across.before, width);
}

Lowering import_transpose_conv(Op& op) {
  const auto params = op.params<host::TransposeConvParams>();
  const WeightedOperands operands{.input = 2, .bias = 3, .activation = params.activation};
  expect_weighted(op, operands);
  op.sets_shape(0);
  return [=, strides = expect_strides(params.strides)](Scope& scope) {
    const Shape shape = scope.ints(0);
    require(shape.size() == 4, "its output shape is {}", describe(shape));
    scope.set(transposed_convolution(
        scope, operands, strides, expect_rank(weighted_input(scope, operands), 4, "input"),
        expect_rank(weighted_weights(scope, operands), 4, "filter"), shape[1], shape[2]));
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
        scope, operands, strides, x, filter,
        spread_size(strides.padding, x.size(1), filter.size(1), strides.stride_height),
        spread_size(strides.padding, x.size(2), filter.size(2), strides.stride_width)));
  };
}

}  // namespace

OpFamily convolution_ops() {
  return {"Convolutions",
          false,
          {
              {"CONV_2D", kReal, import_conv_2d, "Groups, dilation and computed filters included"},
              {"CONV_3D", kFloat, import_conv_3d},
              {"Convolution2DTransposeBias", kFloat, import_transpose_conv_with_bias,
               "MediaPipe's custom op"},
              {"DEPTHWISE_CONV_2D", kReal, import_depthwise},
              {"TRANSPOSE_CONV", kReal, import_transpose_conv, "", 2},
          }};
}

}  // namespace litejet::import
