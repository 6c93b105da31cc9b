#include <numeric>

#include "import/activation.h"
#include "import/convolution.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

using graph::Sliding;
using Slidings = std::array<Sliding, 3>;

host::Conv3dParams expect_params(Op& op) {
  const auto params = op.params<host::Conv3dParams>();
  expect_strides(params.strides);
  require(std::min({params.stride_depth, params.dilation_depth, params.dilation_height,
                    params.dilation_width}) > 0,
          "its strides are not positive");
  return params;
}

Slidings slide_over(const Shape& volumes, Tensor filter, const host::Conv3dParams& params) {
  const auto& [padding, stride_width, stride_height] = params.strides;
  return {slide(padding, volumes[1], filter.size(0), params.stride_depth, params.dilation_depth),
          slide(padding, volumes[2], filter.size(1), stride_height, params.dilation_height),
          slide(padding, volumes[3], filter.size(2), stride_width, params.dilation_width)};
}

/// The planes under each position of the window become channels of a two-dimensional convolution.
/// The filter is [depth, rows, columns, inputs, outputs].
Tensor convolve_volumes(const Scope& scope, const WeightedOperands& operands, Tensor x,
                        Tensor filter, const Slidings& window) {
  const auto& [depth, rows, columns] = window;
  const int64_t end = depth.outputs * depth.stride + (depth.size - 1) * depth.dilation;
  const Tensor padded = pad_axis(
      x, 1, depth.before, std::max<int64_t>(end - depth.before - x.size(1), 0), scalar_like(x, 0));
  Tensors planes;
  for (int64_t tap = 0; tap < depth.size; ++tap)
    planes.push_back(slice(padded, 1, tap * depth.dilation, depth.outputs, depth.stride));
  const int64_t channels = depth.size * x.size(4);
  const Tensor result = convolve(
      scope, operands,
      reshape(concat(planes, 4), {x.size(0) * depth.outputs, x.size(2), x.size(3), channels}),
      reshape(transpose(filter, {4, 1, 2, 0, 3}),
              {filter.size(4), filter.size(1), filter.size(2), channels}),
      rows, columns);
  return reshape(saturate_overflow(result),
                 {x.size(0), depth.outputs, rows.outputs, columns.outputs, filter.size(4)});
}

/// Outputs a stride apart use the same taps, so each such phase is an ordinary convolution.
struct Transposition {
  const Scope& scope;
  const WeightedOperands& operands;
  Shape shape;       ///< Of the output
  Slidings forward;  ///< The window that would take that to the input

  /// Along `axis` and the later ones. `window` is set for the earlier ones.
  Tensor interleave_phases(Tensor x, Tensor filter, Slidings window, size_t axis) const {
    if (axis == window.size()) return convolve_volumes(scope, operands, x, filter, window);
    const int64_t size = shape[axis + 1];
    Tensors phases;
    for (int64_t phase = 0; phase < std::min(forward[axis].stride, size); ++phase)
      phases.push_back(expand(one_phase(x, filter, window, axis, phase), axis + 2));
    const Tensor joined = concat(phases, axis + 2);
    Shape merged = joined.shape();
    merged[axis + 1] *= merged[axis + 2];
    merged.erase(merged.begin() + static_cast<ptrdiff_t>(axis) + 2);
    return slice(reshape(joined, merged), axis + 1, 0, size);
  }

  Tensor one_phase(Tensor x, Tensor filter, Slidings window, size_t axis, int64_t phase) const {
    const auto& [taps, stride, dilation, before, inputs] = forward[axis];
    const int64_t common = std::gcd(stride, dilation);
    int64_t last = taps - 1;
    while (last >= 0 && (phase + before - last * dilation) % stride != 0) --last;
    Sliding& own = window[axis] = {.outputs = ceil_div(shape[axis + 1], stride)};
    if (last < 0) {  // only the bias reaches it
      x = broadcast(scalar_like(x, 0), x.shape());
      filter = broadcast(scalar_like(filter, 0), slice(filter, axis, 0, 1).shape());
      return interleave_phases(x, filter, window, axis + 1);
    }
    const int64_t first_input = (phase + before - last * dilation) / stride;
    const int64_t skipped = std::clamp<int64_t>(first_input, 0, inputs);
    own.size = last / (stride / common) + 1;
    own.dilation = dilation / common;
    own.before = std::max<int64_t>(-first_input, 0);
    return interleave_phases(slice(x, axis + 1, skipped, inputs - skipped),
                             slice(filter, axis, last, own.size, -stride / common), window,
                             axis + 1);
  }
};

}  // namespace

Lowering import_conv_3d(Op& op) {
  const host::Conv3dParams params = expect_params(op);
  const WeightedOperands operands{.channel_axis = 4, .activation = params.activation};
  expect_weighted(op, operands);
  return [=](Scope& scope) {
    const Tensor x = expect_rank(weighted_input(scope, operands), 5, "input");
    const Tensor filter = expect_rank(weighted_weights(scope, operands), 5, "filter");
    scope.set(convolve_volumes(scope, operands, x, filter, slide_over(x.shape(), filter, params)));
  };
}

Lowering import_conv_3d_transpose(Op& op) {
  const host::Conv3dParams params = expect_params(op);
  const WeightedOperands operands{
      .input = 2, .bias = 3, .channel_axis = 3, .activation = params.activation};
  expect_weighted(op, operands);
  op.sets_shape(0);
  return [=](Scope& scope) {
    const Tensor x = expect_rank(weighted_input(scope, operands), 5, "input");
    const Tensor filter = expect_rank(weighted_weights(scope, operands), 5, "filter");
    const Shape shape = scope.ints(0);
    require(shape.size() == 5, "its output shape is {}", describe(shape));
    const Slidings forward = slide_over(shape, filter, params);
    require(shape[4] == filter.size(3) &&
                x.shape() == Shape{shape[0], forward[0].outputs, forward[1].outputs,
                                   forward[2].outputs, filter.size(4)},
            "an output of {} does not fit the input {}", describe(shape), describe(x.shape()));
    if (element_count(shape) == 0) return scope.set(broadcast(scalar_like(x, 0), shape));
    scope.set(Transposition{scope, operands, shape, forward}.interleave_phases(
        x, transpose(filter, {0, 1, 2, 4, 3}), {}, 0));
  };
}

}  // namespace litejet::import
