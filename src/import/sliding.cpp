#include "import/sliding.h"

namespace litejet::import {

Sweep measure_sweep(const Size& input, int64_t capacity, host::Padding padding, int64_t size,
                    int64_t stride, int64_t dilation) {
  graph::Sliding window = slide(padding, capacity, size, stride, dilation);
  if (input.known()) return {window, input, window.before, window.outputs};
  const int64_t reach = (size - 1) * dilation + 1;
  if (padding == host::Padding::Valid)
    return {window, input, 0, maximum(input - reach + stride, 0) / stride};
  const Size outputs = (input + stride - 1) / stride;
  const Size before = clamp(((outputs - 1) * stride + reach - input) / 2,
                            std::max<int64_t>(reach - stride, 0) / 2, (reach - 1) / 2);
  window.before = before.least();
  return {window, input, before, outputs};
}

Sweep sweep(Padded& images, size_t axis, Scalar fill, host::Padding padding, int64_t size,
            int64_t stride, int64_t dilation) {
  Sweep way =
      measure_sweep(images.length(axis), images.size(axis), padding, size, stride, dilation);
  if (padding == host::Padding::Same && size > 1) images = masked(images, {axis}, fill);
  // With a stride, the padding in front depends on the length. The input moves by the difference.
  if (const int64_t most = way.before.most() - way.before.least(); most > 0) {
    const Tensor padded =
        pad_axis(images, axis, most, most, scalar(images.graph(), images.type(), fill));
    Sizes lengths = images.lengths();
    lengths[axis] = images.size(axis) + most;
    images = {live_slice(padded, axis, way.before.most() - way.before, lengths[axis]), lengths};
  }
  return way;
}

}  // namespace litejet::import
