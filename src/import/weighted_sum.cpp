#include "import/weighted_sum.h"

#include <algorithm>

#include "import/quantization.h"

namespace litejet::import {
namespace {

enum class Arithmetic : uint8_t {
  Real,            ///< Floats, after dequantizing whatever is quantized
  IntegerWeights,  ///< Floats times small integers, scaled afterwards
  Integer,
};

Arithmetic arithmetic_of(const Op& op, const WeightedOperands& operands) {
  const TensorInfo& weights = op.input(operands.weights);
  const Quantization& quantization = weights.quantization;
  const bool scales_by_channel =
      quantization.is_per_tensor() ||
      (quantization.block_size == 0 && quantization.axis == operands.channel_axis &&
       quantization.is_symmetric());
  if (!weights.is(kQuantized8) || !scales_by_channel) return Arithmetic::Real;
  if (op.input(operands.input).is(kQuantized)) return Arithmetic::Integer;
  return quantization.is_symmetric() ? Arithmetic::IntegerWeights : Arithmetic::Real;
}

/// A vector with a value for each channel, repeated to fill the last axis of `sums`.
Tensor repeat_to_fit(Tensor values, Tensor sums) {
  const int64_t channels = sums.shape().back();
  if (values.size() == 1 || sums.size() == 0)
    return reshape(slice(reshape(values, {-1}), 0, 0, 1), {});
  require(channels % values.size() == 0, "{} biases or scales do not fit {} channels",
          values.size(), channels);
  return folded(reshape(broadcast(reshape(values, {-1}), {channels / values.size(), values.size()}),
                        {channels}));
}

/// Kernels multiply bytes into 32 bits, so a 16-bit input goes through them digit by digit: two
/// bytes, or smaller digits where the sum of so many bytes could overflow.
Tensor long_sums(const WeightedSum& sum, int64_t input_zero, int64_t weight_zero) {
  const int64_t channels = sum.weight_totals(sum.weights).size();
  const int64_t depth = sum.weights.size() / std::max<int64_t>(channels, 1);
  int bits = 8;
  while (bits > 1 && (depth << (bits + 8)) > INT32_MAX) bits /= 2;
  const auto sums_of = [&](Tensor digits, Type type, int64_t fill) {
    return cast(sum.sums(cast(digits, type), sum.weights, {ScalarType::Int, fill}, weight_zero),
                Type::Int64);
  };
  Tensor total = sums_of(sum.input >> (16 - bits), Type::Int8, input_zero >> (16 - bits));
  const int mask = (1 << bits) - 1;
  for (int shift = 16 - 2 * bits; shift >= 0; shift -= bits) {
    total = total * (1 << bits) +
            sums_of((sum.input >> shift) & mask, Type::UInt8, (input_zero >> shift) & mask);
  }
  return total;
}

Tensor integer_sum(const Scope& scope, const WeightedOperands& operands, const WeightedSum& sum) {
  const Op& op = scope.op();
  const TensorInfo& input = op.input(operands.input);
  const int64_t input_zero = input.quantization.zero_point();
  const int64_t zero = weight_zero(scope, operands);
  const bool is_long = input.is(kQuantized16);
  const Tensor sums = is_long
                          ? long_sums(sum, input_zero, zero)
                          : sum.sums(sum.input, sum.weights, {ScalarType::Int, input_zero}, zero);

  // All that does not depend on the input is added as one constant.
  Tensor offset = scalar_like(sums, 0);
  if (op.has_input(operands.bias))
    offset = repeat_to_fit(cast(scope.input(operands.bias), sums.type()), sums);
  if (input_zero != 0) {
    const Tensor totals = cast(sum.weight_totals(sum.weights), sums.type());
    const int64_t depth = sum.weights.size() / std::max<int64_t>(totals.size(), 1);
    offset =
        offset - (totals - static_cast<double>(depth * zero)) * static_cast<double>(input_zero);
  }
  const Tensor total = sums + folded(offset);

  const std::vector<float>& scales = op.input(operands.weights).quantization.scales;
  std::vector<double> factors(
      scales.size() == 1 ? 1 : static_cast<size_t>(std::max<int64_t>(total.shape().back(), 1)));
  for (size_t i = 0; i < factors.size(); ++i)
    factors[i] = input.quantization.scale() * scales[i % scales.size()];
  if (op.output().is(kFloat)) {
    return activate(
        cast(total, Type::Float32) * floats(scope.graph(), {factors.begin(), factors.end()}),
        operands.activation);
  }
  for (double& factor : factors) factor /= op.output().quantization.scale();
  return saturate(
      is_long ? rescale_long(total, factors, operands.factor_bits) : rescale(total, factors),
      op.output(), bounds_of(operands.activation));
}

}  // namespace

void expect_weighted(const Op& op, const WeightedOperands& operands) {
  expect_clamp(operands.activation);
  const bool is_quantized = op.input(operands.input).is(kQuantized);
  op.expect(operands.weights, is_quantized ? kQuantized : kFloat | kQuantized8);
  require(op.input(operands.input).quantization.scales.size() <= 1 &&
              op.input(operands.input).type != Type::Int4,
          "its input is int4 or has several scales");
  // The CPU kernels read such weights as int8, whatever their zero point says.
  require(is_quantized || op.input(operands.weights).type != Type::UInt8,
          "uint8 weights need a quantized input");
  require(op.output().is(is_quantized ? kReal : Kinds{kFloat}),
          "its output's type does not fit its input's");
  if (!op.has_input(operands.bias)) return;
  require(!is_quantized || arithmetic_of(op, operands) == Arithmetic::Integer,
          "its weights' quantization does not fit an integer bias");
  op.expect(operands.bias, is_quantized ? kInteger : kFloat);
}

Tensor weighted_input(const Scope& scope, const WeightedOperands& operands) {
  return arithmetic_of(scope.op(), operands) == Arithmetic::Integer ? scope.input(operands.input)
                                                                    : scope.real(operands.input);
}

Tensor weighted_weights(const Scope& scope, const WeightedOperands& operands) {
  if (arithmetic_of(scope.op(), operands) == Arithmetic::Real) return scope.real(operands.weights);
  const Tensor weights = scope.input(operands.weights);
  if (weights.type() != Type::UInt8) return weights;
  // Kernels take signed weights. Flipping the top bit subtracts 128.
  if (!weights.node().is<graph::Constant>()) return cast(weights - 128, Type::Int8);
  const ByteView source = weights.node().as<graph::Constant>().data.view;
  Bytes flipped(source.size());
  std::ranges::transform(source, flipped.begin(),
                         [](std::byte value) { return value ^ std::byte{0x80}; });
  return scope.graph().add_constant(Type::Int8, weights.shape(),
                                    SharedBytes::take(std::move(flipped)));
}

int64_t weight_zero(const Scope& scope, const WeightedOperands& operands) {
  if (arithmetic_of(scope.op(), operands) != Arithmetic::Integer) return 0;
  const TensorInfo& weights = scope.op().input(operands.weights);
  return weights.quantization.zero_point() - (weights.type == Type::UInt8 ? 128 : 0);
}

Tensor weighted_sum(const Scope& scope, const WeightedOperands& operands, const WeightedSum& sum) {
  const Op& op = scope.op();
  const Arithmetic arithmetic = arithmetic_of(op, operands);
  if (arithmetic == Arithmetic::Integer) return integer_sum(scope, operands, sum);
  Tensor result = sum.sums(sum.input, sum.weights, Scalar::of_float(0), 0);
  if (arithmetic == Arithmetic::IntegerWeights) {
    result =
        result * repeat_to_fit(
                     floats(scope.graph(), op.input(operands.weights).quantization.scales), result);
  }
  if (op.has_input(operands.bias))
    result = result + repeat_to_fit(scope.input(operands.bias), result);
  result = activate(result, operands.activation);
  return op.output().is(kQuantized) ? quantize(result, op.output()) : result;
}

}  // namespace litejet::import
