// Exponentials and logarithms, and what is made of them.
#include <cmath>
#include <numbers>

#include "shader/float_bits.h"
#include "shader/math.h"

namespace litejet::shader {
namespace {

/// A float times the head of ln 2 is exact, if it is a whole number below 2^9.
constexpr double kLn2Head = 22713.0 / 32768;
constexpr double kLn2Tail = std::numbers::ln2 - kLn2Head;
/// Beyond this, an exponential is zero or infinite.
constexpr double kLargestExponent = 110;

/// A number held to about 46 bits, as the sum of two floats.
struct Pair {
  Value high;
  Value low;
};

/// Exact, if `larger` is zero or at least as large as `smaller`.
Pair exact_sum(Value larger, Value smaller) {
  const Value sum = larger + smaller;
  return {sum, smaller - (sum - larger)};
}

/// A fused multiply-add cannot be counted on, so the factors are cut into halves of 12 bits.
Pair exact_product(Value a, Value b) {
  const auto cut = [](Value x) {
    const Value head = bitcast(bitcast(x, ScalarType::Int) & ~0xFFF, ScalarType::Float);
    return Pair{head, x - head};
  };
  const auto [a1, a2] = cut(a);
  const auto [b1, b2] = cut(b);
  const Value product = a * b;
  return {product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2};
}

Pair operator+(const Pair& larger, const Pair& smaller) {
  const Pair sum = exact_sum(larger.high, smaller.high);
  return exact_sum(sum.high, sum.low + (larger.low + smaller.low));
}

Pair operator*(const Pair& a, const Pair& b) {
  const Pair product = exact_product(a.high, b.high);
  return {product.high, product.low + (a.high * b.low + a.low * b.high)};
}

/// Of an ordinary magnitude m * 2^e, with m near 1: ln m is 2 artanh((m - 1) / (m + 1)).
Pair precise_logarithm(Value x) {
  const auto [significand, exponent] = parts_of(x);
  const Value is_high = less(std::numbers::sqrt2 * 0x1p23, significand);
  const Value m =
      convert(significand, ScalarType::Float) * select(is_high, x.like(0x1p-24), 0x1p-23);
  const Value e = convert(exponent + select(is_high, exponent.like(24), 23), ScalarType::Float);

  const Value top = m - 1;
  const Pair bottom = exact_sum(x.like(2), top);
  const Value inverse = reciprocal(bottom.high);
  const Value estimate = top * inverse;
  const Pair back = exact_product(estimate, bottom.high);
  const Pair s{estimate, (top - back.high - back.low - estimate * bottom.low) * inverse};

  const Pair square = s * s;
  const Value rest = polynomial(square.high, {2.0 / 3 - static_cast<float>(2.0 / 3), 2.0 / 5,
                                              2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13});
  const Pair of_m = Pair{s.high * 2, s.low * 2} + square * s * exact_sum(x.like(2.0 / 3), rest);
  return Pair{e * kLn2Head, e * kLn2Tail} + of_m;
}

/// `x` as a whole number of ln 2, and a remainder that still lacks that many tails.
struct Reduced {
  explicit Reduced(Value x)
      : bounded(clamp(x, -kLargestExponent, kLargestExponent)),
        doublings(apply(ScalarOp::RoundEven, {bounded * std::numbers::log2e})),
        rest(bounded - doublings * kLn2Head) {}

  Value times_doublings(Value x) const { return scaled(x, truncate(doublings, ScalarType::Int)); }

  Value bounded;
  Value doublings;
  Value rest;
};

/// exp(r) - 1 - r, for r within half of ln 2.
Value exponential_curvature(Value r) {
  return r * r *
         polynomial(r, {1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320});
}

Value precise_exponential(const Pair& x) {
  const Reduced reduced(x.high);
  const Value low = select(equal(reduced.bounded, x.high), x.low, 0);
  const Pair r = exact_sum(reduced.rest, low - reduced.doublings * kLn2Tail);
  const Pair line = exact_sum(r.high.like(1), r.high);
  return reduced.times_doublings(line.high +
                                 (exponential_curvature(r.high) + (line.low + r.low * line.high)));
}

}  // namespace

Value exponential(Value x) {
  const Reduced reduced(x);
  const Value r = reduced.rest - reduced.doublings * kLn2Tail;
  return select(is_nan(x), x, reduced.times_doublings(1 + (r + exponential_curvature(r))));
}

Value logarithm(Value x) {
  const Value of_magnitude = select(is_ordinary(x), precise_logarithm(x).high, x);
  return select(equal(magnitude_bits(x), 0), -INFINITY, select(has_sign_bit(x), NAN, of_magnitude));
}

Value power(Value base, Value exponent) {
  // Past this bound every result is 0, 1 or infinite, and within it no product overflows.
  const Value bounded = clamp(exponent, -0x1p40, 0x1p40);
  const Value ordinary = precise_exponential(precise_logarithm(base) * Pair{bounded, base.like(0)});
  const Value grows =
      select(equal(magnitude_bits(base), 0), has_sign_bit(exponent), !has_sign_bit(exponent));
  const Value magnitude =
      select(is_ordinary(base), ordinary, select(grows, base.like(INFINITY), 0));

  const auto is_whole = [](Value x) { return equal(apply(ScalarOp::RoundEven, {x}), x); };
  const Value is_odd = is_whole(exponent) & !is_whole(exponent * 0.5);
  const Value is_complex = has_sign_bit(base) & is_ordinary(base) & !is_whole(exponent);
  const Value result = select(is_nan(base) | is_nan(exponent) | is_complex, NAN,
                              with_sign(magnitude, has_sign_bit(base) & is_odd));
  return select(equal(base, 1) | equal(magnitude_bits(exponent), 0), 1, result);
}

Value hyperbolic_tangent(Value x) {
  // Near zero the quotient would cancel.
  const Value square = x * x;
  const Value series =
      x * polynomial(square, {1, -1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835, -1382.0 / 155925});
  const Value decay = exponential(abs(x) * -2);
  const Value quotient = with_sign((1 - decay) * reciprocal(1 + decay), has_sign_bit(x));
  // From here the result rounds to 1, whatever the reciprocal's error.
  const Value far = select(less(abs(x), 9), quotient, with_sign(x.like(1), has_sign_bit(x)));
  return select(less(0.1, square), far, series);
}

Value complementary_error(Value x) {
  // ln(erfc(z) / t) + z^2 is smooth in t = 1 / (1 + z / 2). This fit is within 2.5e-7 of it.
  const Value z = abs(x);
  const Value t = reciprocal(1 + z * 0.5);
  const Value smooth = polynomial(t - 1, {0, 1.25673246, -0.304117560, -0.171434164, 0.141067386,
                                          -0.191296741, -0.217185214, 0.0675825775, 0.0766173899});
  const Value tail = t * exponential(smooth - z * z);
  return select(has_sign_bit(x), 2 - tail, tail);
}

}  // namespace litejet::shader
