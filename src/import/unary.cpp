#include <algorithm>
#include <cmath>
#include <numbers>

#include "import/families.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

using UnaryFunction = std::function<Tensor(Tensor)>;

Lowering lower_real(Op& op, const UnaryFunction& function) {
  op.expect_same_type({0});
  return [function](Scope& scope) { scope.set_real(function(scope.real(0))); };
}

OpEntry real_op(std::string_view name, Kinds kinds, const UnaryFunction& function) {
  return {name, kinds, [function](Op& op) { return lower_real(op, function); }};
}

OpEntry real_op(std::string_view name, Kinds kinds, ScalarOp scalar_op) {
  return real_op(name, kinds, [scalar_op](Tensor x) { return unary(scalar_op, x); });
}

OpEntry clamp_op(std::string_view name, Bounds bounds) {
  return {name, kReal, [bounds](Op& op) -> Lowering {
            op.expect_same_type({0});
            return [bounds](Scope& scope) {
              const Op& self = scope.op();
              const Tensor x = scope.input(0);
              scope.set(x.is_float() ? clamp_to(x, bounds)
                                     : requantize(x, self.input(0), self.output(), bounds));
            };
          }};
}

/// At 16 bits the CPU kernels are several steps from the true logistic and tanh, so their method is
/// followed. It interpolates the logistic function between samples 1/24 apart, each raised by half
/// the error at its midpoint. Gives 65536 times the logistic of `stretch` times the input.
Tensor tabulated_logistic(Tensor x, double input_scale, int stretch) {
  constexpr int kSamples = 256;
  constexpr int kUnitsPerOne = 3 * 4096;
  const auto at = [](double i) { return 65536 / (1 + std::exp(-i / 24)); };
  std::vector<float> samples;
  for (int i = 0; i < kSamples - 1; ++i) {
    samples.push_back(
        static_cast<float>(std::round(at(i) + (at(i + 0.5) - (at(i) + at(i + 1)) / 2) / 2)));
  }
  samples.push_back(65535);
  // The input's scale is cut to 15 bits.
  int exponent = 0;
  const double factor = std::floor(std::frexp(input_scale * kUnitsPerOne, &exponent) * (1 << 15));
  const int shift = std::min(15 - exponent, 30);
  // With a scale too large to shift, the table ends within 32 steps.
  const Tensor units = shift > 0 ? (x * factor + (1 << (shift - 1))) >> shift
                                 : clamp(x, -32, 32) * std::ldexp(factor, std::min(-shift, 5));
  const Tensor position =
      cast(unary(ScalarOp::Abs, units), Type::Float32) * (24.0 * stretch / kUnitsPerOne);
  const Tensor first = unary(ScalarOp::Floor, position);
  const auto sample = [&](int next) {
    return gather(floats(x.graph(), samples), cast(first, Type::Int32) + next, 0);
  };
  const Tensor positive = sample(0) + (sample(1) - sample(0)) * (position - first);
  return select(less(units, 0), 65536 - positive, positive);
}

OpEntry sigmoid_op(std::string_view name, host::Activation activation) {
  return {name, kReal, [activation](Op& op) -> Lowering {
            op.expect_same_type({0});
            return [activation](Scope& scope) {
              const TensorInfo& input = scope.op().input(0);
              if (!input.is(kQuantized16)) {
                scope.set_real(scope.real(0), activation);
                return;
              }
              const int stretch = activation == host::Activation::Tanh ? 2 : 1;
              const Tensor table = tabulated_logistic(centered(scope.input(0), input),
                                                      input.quantization.scale(), stretch);
              scope.set_real(table * (stretch / 65536.0) - (stretch - 1));
            };
          }};
}

Tensor elu(Tensor x) {
  // exp(x) - 1 by way of tanh, which does not cancel near zero.
  const Tensor t = unary(ScalarOp::Tanh, minimum(x, 0) * 0.5);
  return select(less(x, 0), 2 * t * unary(ScalarOp::Reciprocal, 1 - t), x);
}

Tensor sign(Tensor x) {
  const Tensor of_number = cast(less(0, x), x.type()) - cast(less(x, 0), x.type());
  return x.is_float() ? select(equal(x, x), of_number, x) : of_number;
}

Lowering import_gelu(Op& op) {
  const bool approximates = op.has_params() && op.params<bool>();
  return lower_real(op, [approximates](Tensor x) {
    // Neither form takes one from a sigmoid, which would cancel for negative inputs.
    if (approximates) return x * logistic(x * (1.5957691216 + 0.0713548163 * (x * x)));
    return 0.5 * x * unary(ScalarOp::Erfc, x * (-1 / std::numbers::sqrt2));
  });
}

Lowering import_leaky_relu(Op& op) {
  const auto alpha = op.params<float>();
  return lower_real(op, [alpha](Tensor x) { return select(less(x, 0), x * alpha, x); });
}

}  // namespace

OpFamily unary_ops() {
  return {"Element-wise, one operand",
          true,
          {
              real_op("ABS", kNumber, ScalarOp::Abs),
              real_op("CEIL", kFloat, [](Tensor x) { return -unary(ScalarOp::Floor, -x); }),
              real_op("COS", kFloat, ScalarOp::Cos),
              real_op("ELU", kReal, elu),
              real_op("EXP", kReal, ScalarOp::Exp),
              real_op("FLOOR", kFloat, ScalarOp::Floor),
              {"GELU", kReal, import_gelu},
              real_op("HARD_SWISH", kReal,
                      [](Tensor x) { return x * clamp(x * (1.0 / 6) + 0.5, 0, 1); }),
              {"LEAKY_RELU", kReal, import_leaky_relu},
              real_op("LOG", kReal, ScalarOp::Log),
              real_op("LOGICAL_NOT", kBool, ScalarOp::Not),
              sigmoid_op("LOGISTIC", host::Activation::Sigmoid),
              real_op("NEG", kFloat | kInteger, ScalarOp::Neg),
              clamp_op("RELU", bounds_of(host::Activation::Relu)),
              clamp_op("RELU6", {0, 6}),
              clamp_op("RELU_0_TO_1", {0, 1}),
              clamp_op("RELU_N1_TO_1", {-1, 1}),
              real_op("ROUND", kFloat, ScalarOp::RoundEven),
              real_op("RSQRT", kReal, ScalarOp::Rsqrt),
              real_op("SIGN", kFloat | kInteger, sign),
              real_op("SIN", kFloat, ScalarOp::Sin),
              real_op("SQRT", kReal, ScalarOp::Sqrt),
              real_op("SQUARE", kFloat | kInteger, [](Tensor x) { return x * x; }),
              sigmoid_op("TANH", host::Activation::Tanh),
          }};
}

}  // namespace litejet::import
