#include "import/activation.h"

#include <cfloat>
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
  return std::isfinite(bounds.high) ? minimum(x, bounds.high) : x;
}

Tensor saturate_overflow(Tensor x) { return x.is_float() ? clamp(x, -FLT_MAX, FLT_MAX) : x; }

Tensor activate(Tensor x, Activation activation) {
  if (activation == Activation::Tanh) return unary(ScalarOp::Tanh, x);
  return activation == Activation::Sigmoid ? logistic(x) : clamp_to(x, bounds_of(activation));
}

Tensor logistic(Tensor x) { return unary(ScalarOp::Reciprocal, 1 + unary(ScalarOp::Exp, -x)); }

}  // namespace litejet::import
