#include "import/families.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

Lowering import_cast(Op& op) {
  require(!op.output().is(kComplex), "a cast to complex numbers is not supported");
  return [](Scope& scope) { scope.set(scope.input(0)); };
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
          {"CAST", kNumber | kBool, import_cast},
          {"DENSIFY", kNumber, import_densify, "Expanded once, on the host"},
          {"DEQUANTIZE", kReal, import_dequantize, "Quantized weights stay small on the device"},
          {"QUANTIZE", kReal, import_quantize},
      }};
}

}  // namespace litejet::import
