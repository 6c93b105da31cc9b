#include "shader/float_bits.h"

namespace litejet::shader {
namespace {

constexpr int kFractionBits = 23;
constexpr int32_t kLeadingOne = 1 << kFractionBits;

Value bits_of(Value x) { return bitcast(x, ScalarType::Int); }
Value significand_of(Value normal_bits) { return (normal_bits & (kLeadingOne - 1)) | kLeadingOne; }

}  // namespace

Value magnitude_bits(Value x) { return bits_of(x) & INT32_MAX; }

Value is_nan(Value x) { return less(kInfinityBits, magnitude_bits(x)); }

Value is_ordinary(Value x) {
  return less(0, magnitude_bits(x)) & less(magnitude_bits(x), kInfinityBits);
}

Value has_sign_bit(Value x) { return less(bits_of(x), 0); }

Value rank_of(Value x) { return select(has_sign_bit(x), -magnitude_bits(x), magnitude_bits(x)); }

Value with_sign(Value magnitude, Value is_negative) {
  const Value bits = bits_of(magnitude);
  return bitcast(select(is_negative, bits | INT32_MIN, bits), ScalarType::Float);
}

Parts parts_of(Value x) {
  // A subnormal's bits count steps of 2^-149, so converting them normalises it.
  const Value given = magnitude_bits(x);
  const Value is_subnormal = less(given, kLeadingOne);
  const Value normal = select(is_subnormal, bits_of(convert(given, ScalarType::Float)), given);
  return {significand_of(normal),
          (normal >> kFractionBits) - select(is_subnormal, given.like(150 + 149), 150)};
}

Value scaled(Value x, Value exponent) {
  const Value bits = bits_of(x);
  const Value biased = (bits >> kFractionBits) + exponent;
  const Value dropped = clamp(1 - biased, 1, 25);
  const Value is_odd = (significand_of(bits) >> dropped) & 1;
  const Value subnormal =
      (significand_of(bits) + (bits.like(1) << (dropped - 1)) - 1 + is_odd) >> dropped;
  const Value finite = select(less(0, biased), bits + (exponent << kFractionBits), subnormal);
  return bitcast(select(less(biased, 255), finite, kInfinityBits), ScalarType::Float);
}

Value rounded_to_half(Value x) {
  constexpr int32_t kLeastOverflow = 0x477FF000;
  const Value bits = bits_of(x);
  const Value rounded = (bits + 0xFFF + ((bits >> 13) & 1)) & ~0x1FFF;
  const Value beyond = (bits & INT32_MIN) | binary(ScalarOp::Max, magnitude_bits(x), kInfinityBits);
  return bitcast(select(less(magnitude_bits(x), kLeastOverflow), rounded, beyond),
                 ScalarType::Float);
}

Value compare_by_bits(ScalarOp op, Value a, Value b) {
  return apply(op, {rank_of(a), rank_of(b)}) & (!is_nan(a)) & (!is_nan(b));
}

}  // namespace litejet::shader
