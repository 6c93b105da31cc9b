// Each takes the device's estimate, and corrects it with a residual that integers hold exactly.
// The residual is small, so it survives the wrapping of the products that it is the difference of.
#include <cmath>

#include "shader/float_bits.h"
#include "shader/math.h"

namespace litejet::shader {
namespace {

Value real(Value integer) { return convert(integer, ScalarType::Float); }
Value nearest_integer(Value x) {
  return truncate(apply(ScalarOp::RoundEven, {x}), ScalarType::Int);
}
Value one_if(Value condition) { return convert(condition, ScalarType::Int); }

/// The device's own, which may take a subnormal for zero.
Value inverse_root_of_normal(Value x) {
  return x.builder().emit(Opcode::Apply, x.type(), {x}, static_cast<int64_t>(ScalarOp::Rsqrt));
}

/// A number congruent to `a` * `b`, within about half of `modulus` from zero. All have 24 bits.
Value multiply_modulo(Value a, Value b, Value modulus) {
  const Value inverse = reciprocal(real(modulus));
  const Value rough = a * b - nearest_integer(real(a) * real(b) * inverse) * modulus;
  return rough - nearest_integer(real(rough) * inverse) * modulus;
}

}  // namespace

Value divide(Value a, Value b) {
  const auto [top, top_exponent] = parts_of(a);
  const auto [bottom, bottom_exponent] = parts_of(b);
  const Value doubles = one_if(less(top, bottom));
  const Value dividend = top << doubles;
  const Value inverse = reciprocal(real(bottom));
  const auto residual = [&, divisor = bottom](Value q) { return (dividend << 23) - q * divisor; };

  Value quotient = nearest_integer(real(dividend) * (inverse * 0x1p23));
  quotient = quotient + nearest_integer(real(residual(quotient)) * inverse);
  const Value twice = residual(quotient) * 2;
  quotient = quotient + one_if(less(bottom, twice)) - one_if(less(twice, -bottom));
  const Value ordinary = scaled(real(quotient), top_exponent - bottom_exponent - doubles - 23);

  const Value a_bits = magnitude_bits(a);
  const Value b_bits = magnitude_bits(b);
  const Value special = select(is_nan(a) | is_nan(b) | equal(a_bits, b_bits), NAN,
                               select(less(a_bits, b_bits), a.like(0), INFINITY));
  return with_sign(select(is_ordinary(a) & is_ordinary(b), ordinary, special),
                   select(has_sign_bit(a), !has_sign_bit(b), has_sign_bit(b)));
}

Value square_root(Value x) {
  const auto [significand, exponent] = parts_of(x);
  // The square has an even exponent, and a root of 24 bits.
  const Value shift = 24 - (exponent & 1);
  const Value square = real(significand) * real(exponent.like(1) << shift);
  const Value inverse = inverse_root_of_normal(square);
  const auto residual = [&, low = significand << shift](Value root) { return low - root * root; };

  Value root = nearest_integer(square * inverse);
  root = root + nearest_integer(real(residual(root)) * (inverse * 0.5));
  root = root + one_if(less(root, residual(root))) - one_if(!less(-root, residual(root)));
  const Value magnitude = select(is_ordinary(x), scaled(real(root), (exponent - shift) >> 1), x);
  return select(has_sign_bit(x) & less(0, magnitude_bits(x)), NAN, magnitude);
}

Value inverse_root(Value x) {
  const Value is_small = less(magnitude_bits(x), 1 << 23);
  const Value enlarged = with_sign(real(magnitude_bits(x) * 2), has_sign_bit(x));
  return inverse_root_of_normal(select(is_small, enlarged, x)) *
         select(is_small, x.like(0x1p75), 1);
}

Value remainder(Value a, Value b) {
  const auto [top, top_exponent] = parts_of(a);
  const auto [modulus, exponent] = parts_of(b);
  // Two to the distance between the exponents, by squaring. It has at most 9 bits.
  const Value distance = clamp(top_exponent - exponent, 0, 276);
  Value factor = modulus.like(1) << (distance >> 4);
  for (int bit = 3; bit >= 0; --bit)
    factor = multiply_modulo(factor, factor << ((distance >> bit) & 1), modulus);
  const Value centered = multiply_modulo(factor, top, modulus);
  const Value rest = select(less(centered, 0), centered + modulus, centered);
  const Value magnitude = select(equal(rest, 0), 0, scaled(real(rest), exponent));

  const Value is_undefined =
      (!less(magnitude_bits(a), kInfinityBits)) | is_nan(b) | equal(magnitude_bits(b), 0);
  return select(
      is_undefined, NAN,
      select(less(magnitude_bits(a), magnitude_bits(b)), a, with_sign(magnitude, has_sign_bit(a))));
}

}  // namespace litejet::shader
