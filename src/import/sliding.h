// The geometry of windows, from the host's padding schemes.
#pragma once

#include <algorithm>

#include "base/integers.h"
#include "import/scope.h"

namespace litejet::import {

inline host::StrideParams expect_strides(const host::StrideParams& params) {
  require(params.padding == host::Padding::Same || params.padding == host::Padding::Valid,
          "its padding is unknown");
  require(params.stride_height > 0 && params.stride_width > 0, "its strides are not positive");
  return params;
}

inline graph::Sliding slide(host::Padding padding, int64_t input, int64_t size, int64_t stride,
                            int64_t dilation = 1) {
  const int64_t reach = (size - 1) * dilation + 1;
  const int64_t outputs = std::max<int64_t>(
      0, ceil_div(padding == host::Padding::Same ? input : input - reach + 1, stride));
  return {size, stride, dilation, std::max<int64_t>(0, (outputs - 1) * stride + reach - input) / 2,
          outputs};
}

/// A window's way along an axis whose length may be live.
struct Sweep {
  graph::Sliding window;  ///< Over the capacity, with the least padding that any length has
  Size input;
  Size before;
  Size outputs;
};

Sweep measure_sweep(const Size& input, int64_t capacity, host::Padding padding, int64_t size,
                    int64_t stride, int64_t dilation = 1);
/// Where windows reach past the live part of `images`, this puts `fill` there.
Sweep sweep(Padded& images, size_t axis, Scalar fill, host::Padding padding, int64_t size,
            int64_t stride, int64_t dilation = 1);

template <typename AnyTensor>
AnyTensor expect_rank(AnyTensor tensor, size_t rank, std::string_view role) {
  require(tensor.rank() == rank, "its {} has the shape {}, not rank {}", role,
          describe(tensor.shape()), rank);
  return tensor;
}

}  // namespace litejet::import
