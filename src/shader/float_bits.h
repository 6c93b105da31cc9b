// Floats taken apart and put together as integers, which no driver flushes or simplifies.
#pragma once

#include "shader/builder.h"

namespace litejet::shader {

inline constexpr int32_t kInfinityBits = 0x7F800000;

/// The bits without the sign. They are in the order of the magnitudes, with NaN last.
Value magnitude_bits(Value x);
Value is_nan(Value x);
/// Neither zero, infinite nor NaN.
Value is_ordinary(Value x);
Value has_sign_bit(Value x);
/// An integer in the order of the floats, the same for both zeros.
Value rank_of(Value x);
/// `magnitude`, whose own sign bit is clear, made negative if `is_negative`.
Value with_sign(Value magnitude, Value is_negative);

/// An ordinary magnitude: `significand`, from 2^23 up to 2^24, times 2^`exponent`.
struct Parts {
  Value significand;
  Value exponent;
};
Parts parts_of(Value x);

/// A positive normal `x` times 2^`exponent`, which may be infinite or subnormal.
Value scaled(Value x, Value exponent);

/// The nearest float with a half's 11 bits, or infinity beyond a half's range.
Value rounded_to_half(Value x);

/// Less, LessEqual or Equal.
Value compare_by_bits(ScalarOp op, Value a, Value b);

}  // namespace litejet::shader
