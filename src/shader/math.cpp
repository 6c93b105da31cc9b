#include "shader/math.h"

#include <cmath>
#include <numbers>

#include "shader/float_bits.h"

namespace litejet::shader {
namespace {

/// What only devices with `ieee_floats` compute well enough themselves.
std::optional<Value> emulate_ieee(ScalarOp op, Value a, Value b) {
  switch (op) {
    case ScalarOp::Less:
    case ScalarOp::LessEqual:
    case ScalarOp::Equal: return compare_by_bits(op, a, b);
    case ScalarOp::Floor: {
      const Value nearest = apply(ScalarOp::RoundEven, {a});
      return select(less(a, nearest), nearest - 1, nearest);
    }
    // Against a constant, a flushed subnormal changes nothing that matters. A reduction's result
    // must equal one of its elements.
    case ScalarOp::Min:
    case ScalarOp::Max:
      if (b.is_constant()) return std::nullopt;
      return select(is_nan(a) | (op == ScalarOp::Min ? less(b, a) : less(a, b)), b, a);
    case ScalarOp::Rsqrt: return inverse_root(a);
    case ScalarOp::Div: return divide(a, b);
    case ScalarOp::Sqrt: return square_root(a);
    case ScalarOp::Exp: return exponential(a);
    case ScalarOp::Tanh: return hyperbolic_tangent(a);
    case ScalarOp::Erfc: return complementary_error(a);
    case ScalarOp::Sin: return sine(a, 0);
    case ScalarOp::Cos: return sine(a, 1);
    case ScalarOp::Atan2: return arc_tangent(a, b);
    default: return std::nullopt;
  }
}

bool has_exact_reciprocal(Value x) {
  if (!x.is_constant()) return false;
  int exponent = 0;
  const double fraction = std::frexp(x.number(), &exponent);
  return std::abs(fraction) == 0.5 && std::abs(exponent) < 126;
}

}  // namespace

std::optional<Value> emulate(ScalarOp op, const Values& operands) {
  const Value a = operands.front();
  const Value b = operands.back();
  const bool is_bound = op == ScalarOp::AtLeast || op == ScalarOp::AtMost;
  // The instruction would put -0 below 0, and the CPU takes them for equal. Near zero, it may flush
  // what it compares.
  if (is_bound && b.is_constant() && std::abs(b.number()) > 0x1p-100 &&
      a.builder().capabilities().bounds_keep_nan)
    return std::nullopt;
  switch (op) {
    case ScalarOp::AtLeast: return select(less(a, b), b, a);
    case ScalarOp::AtMost: return select(less(b, a), b, a);
    // No API promises that 10^2 is 100, and these results are often cut to integers.
    case ScalarOp::Log: return logarithm(a);
    case ScalarOp::Pow: return power(a, b);
    case ScalarOp::Remainder: return remainder(a, b);
    default: break;
  }
  if (op == ScalarOp::Div && has_exact_reciprocal(b)) return a * (1 / b.number());
  return a.builder().capabilities().ieee_floats ? std::nullopt : emulate_ieee(op, a, b);
}

Value rough_exp2(Value x) {
  if (!x.builder().capabilities().rough_exp2) return apply(ScalarOp::Exp, {x * std::numbers::ln2});
  return x.builder().emit(Opcode::RoughExp2, ScalarType::Float, {x});
}

Value rough_complementary_error(Value x) {
  // A fit to the logarithm on [0, 4.2], which goes on falling beyond.
  const Value size = abs(x);
  const Value tail =
      rough_exp2(size * polynomial(size, {-1.62804163, -0.9172236095, -0.1521315763, 0.0336323118,
                                          -0.0050965485, 0.0004582783, -1.79953e-05}));
  return select(less(x, 0), 2 - tail, tail);
}

Value polynomial(Value x, std::initializer_list<double> coefficients) {
  auto next = std::rbegin(coefficients);
  Value sum = x.like(*next);
  while (++next != std::rend(coefficients)) sum = fma(sum, x, x.like(*next));
  return sum;
}

}  // namespace litejet::shader
