#include "import/quantization.h"

#include <algorithm>
#include <cmath>

namespace litejet::import {
namespace {

/// factor = multiplier * 2^(exponent - 31)
struct FixedPoint {
  int64_t multiplier = 0;
  int exponent = 0;

  explicit FixedPoint(double factor) {
    multiplier = std::llround(std::ldexp(std::frexp(factor, &exponent), 31));
    if (multiplier == int64_t{1} << 31) {
      multiplier /= 2;
      ++exponent;
    }
    if (exponent < -31) multiplier = exponent = 0;
  }
};

/// One value for each factor, or a scalar if they are all the same.
Tensor table(Tensor like, Type type, const std::vector<double>& factors,
             const std::function<int64_t(const FixedPoint&)>& entry) {
  std::vector<int64_t> values(factors.size());
  std::ranges::transform(factors, values.begin(),
                         [&](double factor) { return entry(FixedPoint(factor)); });
  if (std::ranges::count(values, values.front()) < std::ssize(values))
    return integers(like.graph(), values, type);
  return scalar(like.graph(), type, {ScalarType::Long, values.front()});
}

}  // namespace

Tensor dequantize(Tensor stored, const Quantization& quantization) {
  const Shape& shape = stored.shape();
  const bool has_blocks = quantization.block_size > 0;
  const auto in_blocks = [&](Tensor x) {
    return has_blocks ? reshape(x, {-1, quantization.block_size}) : x;
  };
  const auto spread = [&](Tensor values) {
    if (values.size() == 1) return reshape(values, {});
    return has_blocks ? along(values, 0, 2) : along(values, quantization.axis, shape.size());
  };
  // Reshaping after the cast leaves the constant its own shape, and so its layout on the device.
  const Tensor steps =
      quantization.is_symmetric()
          ? in_blocks(cast(stored, Type::Float32))
          : cast(in_blocks(stored) - spread(integers(stored.graph(), quantization.zero_points)),
                 Type::Float32);
  return reshape(steps * spread(floats(stored.graph(), quantization.scales)), shape);
}

Tensor round_to_int(Tensor x, graph::Cast conversion) {
  // Just under a half, or the sum itself could round up to the next integer.
  constexpr double kHalf = 0.49999997;
  const Tensor nudged = x + select(less(x, 0), scalar_like(x, -kHalf), kHalf);
  return x.graph().add(conversion, {nudged}, Type::Int32, x.shape());
}

Tensor quantize(Tensor real, const TensorInfo& output) {
  // NaN becomes the least value, as in the reference kernels.
  const Tensor steps = binary(ScalarOp::Max, real * (1 / output.quantization.scale()), -0x1p20);
  return saturate(round_to_int(steps, {.is_rough = output.is(kQuantized8)}), output);
}

Tensor centered(Tensor stored, const TensorInfo& info) {
  return stored - static_cast<double>(info.quantization.zero_point());
}

Tensor rescale(Tensor x, const std::vector<double>& factors) {
  const auto each = [&](Type type, const std::function<int64_t(const FixedPoint&)>& entry) {
    return table(x, type, factors, entry);
  };
  const auto left = [](const FixedPoint& f) { return std::clamp(f.exponent, 0, 30); };
  if (std::ranges::any_of(factors, [&](double factor) { return left(FixedPoint(factor)) > 0; })) {
    const Tensor limit =
        each(Type::Int32, [&](const FixedPoint& f) { return INT32_MAX >> left(f); });
    x = clamp(x, -limit, limit) << each(Type::Int8, left);
  }
  const Tensor product =
      binary(ScalarOp::MulHighRounded, x,
             each(Type::Int32, [](const FixedPoint& f) { return f.multiplier; }));
  // The shift rounds ties away from zero, so a negative value is lowered by one first. Its last
  // bit goes on its own, since adding a half before it could overflow.
  const Tensor last = each(Type::Int8, [](const FixedPoint& f) { return f.exponent < 0 ? 1 : 0; });
  const Tensor others =
      each(Type::Int8, [](const FixedPoint& f) { return std::max(-f.exponent - 1, 0); });
  return (((product + (product >> 31) * last) >> others) + last) >> last;
}

Tensor rescale_long(Tensor x, const std::vector<double>& factors, int bits) {
  const auto shift = [&](const FixedPoint& f) { return std::clamp(bits - f.exponent, 1, 62); };
  const Tensor multiplier = table(x, Type::Int64, factors, [&](const FixedPoint& f) {
    return std::min((f.multiplier + (int64_t{1} << (30 - bits))) >> (31 - bits),
                    (int64_t{1} << bits) - 1);
  });
  const Tensor half = table(x, Type::Int64, factors,
                            [&](const FixedPoint& f) { return int64_t{1} << (shift(f) - 1); });
  const Tensor scaled = (x * multiplier + half) >> table(x, Type::Int64, factors, shift);
  return cast(clamp(scaled, -(1 << 30), 1 << 30), Type::Int32);
}

Tensor saturate(Tensor centered, const TensorInfo& output, Bounds bounds) {
  const auto zero = static_cast<double>(output.quantization.zero_point());
  const auto limit = [&](double real) {
    const float steps = std::round(static_cast<float>(real) / output.quantization.scales[0]);
    return std::clamp(zero + steps, lowest(output.type).number(), highest(output.type).number()) -
           zero;
  };
  return cast(clamp(centered, limit(bounds.low), limit(bounds.high)) + zero, output.type);
}

Tensor requantize(Tensor stored, const TensorInfo& input, const TensorInfo& output, Bounds bounds) {
  const double factor = input.quantization.scale() / output.quantization.scale();
  const Tensor values = centered(stored, input);
  return saturate(factor == 1 ? values : rescale(values, {factor}), output, bounds);
}

}  // namespace litejet::import
