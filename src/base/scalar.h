// The scalar operations that graphs and kernels share, and their meaning on the host.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

namespace litejet {

/// What arithmetic is done in. Narrower types exist only in memory.
enum class ScalarType : uint8_t { Bool, Int, Long, Float };

/// Operands share one type, apart from Select's condition. Integers wrap.
enum class ScalarOp : uint8_t {
  Add,
  Sub,
  Mul,
  Div,         ///< Integers round towards zero. The divisor is never zero for them.
  Remainder,   ///< Of floats, exactly, with the dividend's sign
  Reciprocal,  ///< Within a few steps, where a division is correctly rounded
  Min,         ///< These two pass over a NaN
  Max,
  AtLeast,  ///< The first operand, NaN included, unless it is less than the second
  AtMost,
  Neg,
  Abs,
  Fma,
  Floor,
  RoundEven,
  Sqrt,
  Rsqrt,
  Exp,
  Log,
  Sin,
  Cos,
  Tanh,
  Erfc,
  Pow,
  Atan2,
  Less,
  LessEqual,
  Equal,
  And,
  Or,
  Xor,
  Not,
  ShiftLeft,
  ShiftRight,      ///< Keeps the sign.
  MulHighRounded,  ///< (a * b + 2^30) >> 31, without overflow.
  Select,
};

struct Scalar {
  ScalarType type = ScalarType::Int;
  int64_t bits = 0;  ///< The value itself, or a float's bit pattern.

  static Scalar of_float(float value) { return {ScalarType::Float, std::bit_cast<int32_t>(value)}; }
  static Scalar of(ScalarType type, double value);

  float as_float() const { return std::bit_cast<float>(static_cast<int32_t>(bits)); }
  double number() const {
    return type == ScalarType::Float ? static_cast<double>(as_float()) : static_cast<double>(bits);
  }
  bool operator==(const Scalar&) const = default;
};

constexpr bool is_comparison(ScalarOp op) {
  return op == ScalarOp::Less || op == ScalarOp::LessEqual || op == ScalarOp::Equal;
}

Scalar evaluate(ScalarOp op, std::span<const Scalar> operands);

/// Floats become integers by rounding towards zero. They saturate, and NaN becomes the greatest.
Scalar convert(Scalar value, ScalarType type);

}  // namespace litejet
