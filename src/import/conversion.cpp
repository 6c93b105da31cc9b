#include <algorithm>
#include <cmath>

#include "import/families.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

Lowering import_cast(Op& op) {
  require(!op.output().is(kComplex), "a cast to complex numbers is not supported");
  return [](Scope& scope) {
    const TensorInfo& output = scope.op().output();
    Tensor x = scope.op().input(0).is(kUnsigned) ? scope.real(0) : scope.input(0);
    if (x.is_float() && output.is(kUnsigned)) {
      const double most = std::exp2(bits_of(output.type)) - 1;
      x = select(equal(x, x), clamp(cast(x, Type::Int64), 0, most), most);
    }
    scope.set(x);
  };
}

/// The range moves by less than a step, so that zero is one of its values.
Lowering import_fake_quant(Op& op) {
  op.expect_same_type({0});
  const auto params = op.params<host::FakeQuantParams>();
  require(!params.has_narrow_range, "the CPU defines no narrow range for it");
  require(params.bits > 0 && params.bits <= 16 && params.min < params.max,
          "it has {} bits for the range {} to {}", params.bits, params.min, params.max);
  const auto steps = static_cast<float>((1 << params.bits) - 1);
  const float scale = (params.max - params.min) / steps;
  const float zero = std::round(std::clamp(-params.min / scale, 0.0F, steps));
  return [scale, low = (0 - zero) * scale, high = (steps - zero) * scale](Scope& scope) {
    const Tensor inside = minimum(high, maximum(low, scope.input(0)));
    scope.set(cast(round_to_int((inside - low) * (1 / scale)), Type::Float32) * scale + low);
  };
}

Lowering import_densify(Op& op) {
  require(op.input(0).constant.has_value(), "its input is not constant");
  return [](Scope& scope) { scope.set(scope.input(0)); };
}

Lowering import_dequantize(Op& op) {
  require(op.output().is(kFloat), "its output is not float");
  return [](Scope& scope) { scope.set(scope.real(0)); };
}

Lowering import_quantize(Op& op) {
  require(op.output().is(kQuantized), "its output is not 8-bit or 16-bit quantized");
  return [](Scope& scope) {
    const TensorInfo& input = scope.op().input(0);
    if (input.quantization.is_per_tensor()) {
      scope.set(requantize(scope.input(0), input, scope.op().output()));
    } else {
      scope.set_real(scope.real(0));
    }
  };
}

}  // namespace

OpFamily conversion_ops() {
  return {
      "Conversion",
      true,
      {
          {"CAST", kNumber | kUnsigned | kBool, import_cast},
          {"DENSIFY", kNumber, import_densify, "Expanded once, on the host"},
          {"DEQUANTIZE", kReal, import_dequantize, "Quantized weights stay small on the device"},
          {"FAKE_QUANT", kFloat, import_fake_quant},
          {"QUANTIZE", kReal, import_quantize},
      }};
}

}  // namespace litejet::import
