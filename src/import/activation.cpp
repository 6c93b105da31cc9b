#include "import/activation.h"

#include <cmath>

namespace litejet::import {

using host::Activation;

Bounds bounds_of(Activation activation) {
  switch (activation) {
    case Activation::Relu: return {0, HUGE_VAL};
    case Activation::ReluN1To1: return {-1, 1};
    case Activation::Relu6: return {0, 6};
    default: return {-HUGE_VAL, HUGE_VAL};
  }
}

Activation expect_clamp(Activation activation) {
  require(activation >= Activation::None && activation <= Activation::Relu6,
          "fused activation {} is not supported", static_cast<int>(activation));
  return activation;
}

Tensor clamp_to(Tensor x, Bounds bounds) {
  if (std::isfinite(bounds.low)) x = maximum(x, bounds.low);
  return std::isfinite(bounds.high) ? mark_wide(minimum(x, bounds.high), false) : x;
}

Tensor activate(Tensor x, Activation activation) {
  if (activation == Activation::Tanh) return unary(ScalarOp::Tanh, x);
  return activation == Activation::Sigmoid ? logistic(x) : clamp_to(x, bounds_of(activation));
}

Tensor logistic(Tensor x) {
  // The bound keeps the exponential finite, which some GPUs need it to be.
  return 1 / (1 + unary(ScalarOp::Exp, minimum(-x, 87)));
}

}  // namespace litejet::import
