#include "base/scalar.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace litejet {
namespace {

float evaluate_floats(ScalarOp op, float a, float b, float c) {
  switch (op) {
    case ScalarOp::Add: return a + b;
    case ScalarOp::Sub: return a - b;
    case ScalarOp::Mul: return a * b;
    case ScalarOp::Div: return a / b;
    case ScalarOp::Remainder: return std::fmod(a, b);
    case ScalarOp::Reciprocal: return 1 / a;
    case ScalarOp::AtLeast: return a < b ? b : a;
    case ScalarOp::AtMost: return b < a ? b : a;
    case ScalarOp::Min: return std::fmin(a, b);
    case ScalarOp::Max: return std::fmax(a, b);
    case ScalarOp::Neg: return -a;
    case ScalarOp::Abs: return std::fabs(a);
    case ScalarOp::Fma: return std::fma(a, b, c);
    case ScalarOp::Floor: return std::floor(a);
    case ScalarOp::RoundEven: return std::nearbyint(a);
    case ScalarOp::Sqrt: return std::sqrt(a);
    case ScalarOp::Rsqrt: return 1.0F / std::sqrt(a);
    case ScalarOp::Exp: return std::exp(a);
    case ScalarOp::Log: return std::log(a);
    case ScalarOp::Sin: return std::sin(a);
    case ScalarOp::Cos: return std::cos(a);
    case ScalarOp::Tanh: return std::tanh(a);
    case ScalarOp::Erfc: return std::erfc(a);
    case ScalarOp::Pow: return std::pow(a, b);
    case ScalarOp::Atan2: return std::atan2(a, b);
    default: fail("scalar operation {} is not defined on floats", static_cast<int>(op));
  }
}

int64_t evaluate_integers(ScalarOp op, int64_t a, int64_t b, int64_t c) {
  // Unsigned arithmetic wraps, as devices do.
  const auto left = static_cast<uint64_t>(a);
  const auto right = static_cast<uint64_t>(b);
  const auto negated = static_cast<int64_t>(0 - left);
  switch (op) {
    case ScalarOp::Add: return static_cast<int64_t>(left + right);
    case ScalarOp::Sub: return static_cast<int64_t>(left - right);
    case ScalarOp::Mul: return static_cast<int64_t>(left * right);
    case ScalarOp::Div: return b == -1 ? negated : a / (b == 0 ? 1 : b);
    case ScalarOp::AtMost:
    case ScalarOp::Min: return std::min(a, b);
    case ScalarOp::AtLeast:
    case ScalarOp::Max: return std::max(a, b);
    case ScalarOp::Neg: return negated;
    case ScalarOp::Abs: return a < 0 ? negated : a;
    case ScalarOp::Fma: return static_cast<int64_t>(left * right + static_cast<uint64_t>(c));
    case ScalarOp::And: return a & b;
    case ScalarOp::Or: return a | b;
    case ScalarOp::Xor: return a ^ b;
    case ScalarOp::Not: return a == 0 ? 1 : 0;
    case ScalarOp::ShiftLeft: return static_cast<int64_t>(left << (b & 63));
    case ScalarOp::ShiftRight: return a >> (b & 63);
    case ScalarOp::MulHighRounded: return (a * b + (int64_t{1} << 30)) >> 31;
    default: fail("scalar operation {} is not defined on integers", static_cast<int>(op));
  }
}

template <typename T>
Scalar compare(ScalarOp op, T a, T b) {
  const bool less = op != ScalarOp::Equal && a < b;
  const bool equal = op != ScalarOp::Less && a == b;
  return {ScalarType::Bool, less || equal ? 1 : 0};
}

Scalar wrap(ScalarType type, int64_t value) {
  if (type == ScalarType::Bool) return {type, value != 0 ? 1 : 0};
  return {type, type == ScalarType::Int ? static_cast<int32_t>(value) : value};
}

}  // namespace

Scalar Scalar::of(ScalarType type, double value) {
  if (type == ScalarType::Float) return of_float(static_cast<float>(value));
  if (type == ScalarType::Bool) return wrap(type, value != 0 ? 1 : 0);
  const int64_t largest = type == ScalarType::Int ? INT32_MAX : INT64_MAX;
  if (std::isnan(value) || value >= static_cast<double>(largest)) return {type, largest};
  if (value <= static_cast<double>(-largest - 1)) return {type, -largest - 1};
  return {type, static_cast<int64_t>(value)};
}

Scalar evaluate(ScalarOp op, std::span<const Scalar> operands) {
  if (op == ScalarOp::Select) return operands[operands[0].bits != 0 ? 1 : 2];
  const Scalar a = operands.front();
  const Scalar b = operands[operands.size() > 1 ? 1 : 0];
  const Scalar c = operands.back();
  if (a.type == ScalarType::Float) {
    if (is_comparison(op)) return compare(op, a.as_float(), b.as_float());
    return Scalar::of_float(evaluate_floats(op, a.as_float(), b.as_float(), c.as_float()));
  }
  if (is_comparison(op)) return compare(op, a.bits, b.bits);
  return wrap(a.type, evaluate_integers(op, a.bits, b.bits, c.bits));
}

Scalar convert(Scalar value, ScalarType type) {
  if (value.type == type) return value;
  if (value.type == ScalarType::Float) return Scalar::of(type, value.number());
  if (type == ScalarType::Float) return Scalar::of_float(static_cast<float>(value.bits));
  return wrap(type, value.bits);
}

}  // namespace litejet
