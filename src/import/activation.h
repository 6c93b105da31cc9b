#pragma once

#include "import/scope.h"

namespace litejet::import {

/// The range that an activation clamps to. Infinite where it does not.
struct Bounds {
  double low;
  double high;
};

Bounds bounds_of(host::Activation activation);

/// Returns a fused activation after checking that it clamps, as all that the CPU kernels apply do.
host::Activation expect_clamp(host::Activation activation);

Tensor clamp_to(Tensor x, Bounds bounds);
/// For the few ops whose every CPU kernel gives the largest float in place of an infinity.
Tensor saturate_overflow(Tensor x);
Tensor activate(Tensor x, host::Activation activation);
Tensor logistic(Tensor x);

}  // namespace litejet::import
