#include <array>
#include <cmath>
#include <numbers>

#include "shader/float_bits.h"
#include "shader/math.h"

namespace litejet::shader {
namespace {

using std::numbers::pi;

/// The bits of 2 / pi, after a word of the zeros before its point.
constexpr std::array<uint32_t, 8> kTwoOverPi{0,          0xA2F9836E, 0x4E441529, 0xFC2757D1,
                                             0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB};

/// An ordinary magnitude of at least a half, in units of 2^-64 turns. Only 96 bits of 2 / pi
/// matter: the earlier ones add whole turns, and the later ones too little.
Value turns_of(Value x) {
  Builder& builder = x.builder();
  const auto [significand, exponent] = parts_of(x);
  const Value first_bit = exponent + 30;
  const auto word = [&](size_t offset) {
    Value chosen = builder.integer(kTwoOverPi.at(offset));
    for (size_t first = 1; first <= 4; ++first) {
      chosen = select(equal(first_bit >> 5, static_cast<double>(first)),
                      builder.integer(kTwoOverPi.at(first + offset)), chosen);
    }
    return chosen;
  };
  const auto window = [&](size_t offset) {
    return high_word(join_long(word(offset + 1), word(offset))
                     << convert(first_bit & 31, ScalarType::Long));
  };
  const Value factor = convert(significand, ScalarType::Long);
  return factor * join_long(window(1), window(0)) +
         ((factor * join_long(window(2), builder.integer(0))) >> 32);
}

}  // namespace

Value sine(Value x, int quarters) {
  const Value turns = turns_of(x);
  const Value is_small = less(abs(x), pi / 4);
  // The nearest quarter turn, and the angle from there.
  const Value nearest = select(is_small, 0, (high_word(turns) + (1 << 29)) >> 30);
  const Value r = select(is_small, abs(x), convert(turns << 2, ScalarType::Float) * (pi * 0x1p-65));

  const Value square = r * r;
  const Value of_sine =
      r + r * square * polynomial(square, {-1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880});
  const Value of_cosine =
      polynomial(square, {1, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800});
  // A negative angle is half a turn on for the sine, and the same for the cosine.
  const Value quadrant =
      nearest + quarters + select(has_sign_bit(x), nearest.like(2 - 2 * quarters), 0);
  const Value magnitude = select(equal(quadrant & 1, 0), of_sine, of_cosine);
  return select(less(magnitude_bits(x), kInfinityBits),
                select(equal(quadrant & 2, 0), magnitude, -magnitude), NAN);
}

Value arc_tangent(Value y, Value x) {
  const Value is_steep = less(magnitude_bits(x), magnitude_bits(y));
  const Value quotient =
      abs(apply(ScalarOp::Div, {select(is_steep, x, y), select(is_steep, y, x)}));
  // Two zeros give a slope of 0, and two infinities one of 1.
  const Value slope =
      select(is_nan(quotient), select(equal(magnitude_bits(x), 0), x.like(0), 1), quotient);
  const Value is_past_half = less(std::numbers::sqrt2 - 1, slope);
  const Value t = select(is_past_half, (slope - 1) * reciprocal(slope + 1), slope);
  const Value series = t * polynomial(t * t, {1, -1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9, -1.0 / 11,
                                              1.0 / 13, -1.0 / 15, 1.0 / 17});
  Value angle = select(is_past_half, pi / 4 + series, series);
  angle = select(is_steep, pi / 2 - angle, angle);
  angle = select(has_sign_bit(x), pi - angle, angle);
  return select(is_nan(x) | is_nan(y), NAN, with_sign(angle, has_sign_bit(y)));
}

}  // namespace litejet::shader
