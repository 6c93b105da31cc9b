#include "shader/long_words.h"

#include "base/error.h"

namespace litejet::shader {
namespace {

Value low_word(Value value) { return convert(value, ScalarType::Int); }

Value is_below_unsigned(Value a, Value b) {
  return less(binary(ScalarOp::Xor, a, INT32_MIN), binary(ScalarOp::Xor, b, INT32_MIN));
}

Value halved_unsigned(Value word) { return (word >> 1) & INT32_MAX; }
Value upper_half(Value word) { return (word >> 16) & 0xFFFF; }
Value is_negative(Value value) { return less(high_word(value), 0); }

Value exponent_of(Value x) { return ((bitcast(x, ScalarType::Int) >> 23) & 255) - 127; }
Value two_to_the(Value exponent) { return bitcast((exponent + 127) << 23, ScalarType::Float); }

Value add(Value a, Value b) {
  const Value low = low_word(a) + low_word(b);
  const Value carry = convert(is_below_unsigned(low, low_word(a)), ScalarType::Int);
  return join_long(low, high_word(a) + high_word(b) + carry);
}

Value subtract(Value a, Value b) {
  const Value borrow = convert(is_below_unsigned(low_word(a), low_word(b)), ScalarType::Int);
  return join_long(low_word(a) - low_word(b), high_word(a) - high_word(b) - borrow);
}

/// In 16-bit pieces: by a constant 1 or ~0, llvmpipe's wide product is wrong or crashes.
Value multiply(Value a, Value b) {
  const Value x = low_word(a);
  const Value y = low_word(b);
  const Value first = upper_half(x) * (y & 0xFFFF) + upper_half((x & 0xFFFF) * (y & 0xFFFF));
  const Value second = (x & 0xFFFF) * upper_half(y) + (first & 0xFFFF);
  const Value carry = upper_half(x) * upper_half(y) + upper_half(first) + upper_half(second);
  return join_long(x * y, carry + x * high_word(b) + high_word(a) * y);
}

Value is_less(Value a, Value b) {
  return select(equal(high_word(a), high_word(b)), is_below_unsigned(low_word(a), low_word(b)),
                less(high_word(a), high_word(b)));
}

Value shift_left(Value a, Value count) {
  const Value within = count & 31;
  const Value low = low_word(a) << within;
  const Value high = (high_word(a) << within) | (halved_unsigned(low_word(a)) >> (31 - within));
  return select(less(count, 32), join_long(low, high), join_long(low.like(0), low));
}

Value shift_right(Value a, Value count) {
  const Value within = count & 31;
  const Value kept = (count.like(2) << (31 - within)) - 1;
  const Value low = ((low_word(a) >> within) & kept) | ((high_word(a) << 1) << (31 - within));
  const Value high = high_word(a) >> within;
  return select(less(count, 32), join_long(low, high), join_long(high, high >> 31));
}

/// The top 29 bits or more, with a sticky last one, so that the result is rounded once.
Value to_float(Value a) {
  const Value size = abs(a);
  const Value is_short = equal(high_word(size), 0) & !less(low_word(size), 0);
  const Value top_bit =
      exponent_of(convert(halved_unsigned(high_word(size)) | 1, ScalarType::Float));
  const Value dropped = select(is_short, 0, top_bit + 3);
  const Value top = shift_right(size, dropped);
  const Value sticky = convert(!equal(shift_left(top, dropped), size), ScalarType::Int);
  const Value magnitude =
      convert((low_word(top) & INT32_MAX) | sticky, ScalarType::Float) * two_to_the(dropped);
  return select(is_negative(a), -magnitude, magnitude);
}

Value from_float(Value x) {
  const Value zeros = binary(ScalarOp::Max, exponent_of(x) - 23, 0);
  const Value top = truncate(abs(x) * two_to_the(-zeros), ScalarType::Int);
  const Value size = shift_left(join_long(top, top.like(0)), zeros);
  return select(less(bitcast(x, ScalarType::Int), 0), -size, size);
}

/// It has no loop, which would count against a device's limit on iterations.
Value quotient(Value a, Value b) {
  // Each step adds 19 bits. The estimate is low, so that no product overflows.
  const Value inverse = reciprocal(to_float(b)) * 0.999999;
  Value whole = a.like(0);
  for (int step = 0; step < 4; ++step)
    whole = whole + from_float(to_float(a - whole * b) * inverse);
  const auto in_unsigned_order = [](Value x) { return binary(ScalarOp::Xor, abs(x), -0x1p63); };
  const Value is_done = less(in_unsigned_order(a - whole * b), in_unsigned_order(b));
  const Value one = select(is_negative(binary(ScalarOp::Xor, a, b)), a.like(-1), 1);
  return select(is_done, whole, whole + one);
}

}  // namespace

Value apply_to_words(ScalarOp op, const Values& operands) {
  const Value a = operands.front();
  const Value b = operands.back();
  switch (op) {
    case ScalarOp::Add: return add(a, b);
    case ScalarOp::Sub: return subtract(a, b);
    case ScalarOp::Mul: return multiply(a, b);
    case ScalarOp::Div: return quotient(a, b);
    case ScalarOp::Min: return select(less(a, b), a, b);
    case ScalarOp::Max: return select(less(a, b), b, a);
    case ScalarOp::Neg: return 0 - a;
    case ScalarOp::Abs: return select(is_negative(a), -a, a);
    case ScalarOp::Less: return is_less(a, b);
    case ScalarOp::LessEqual: return !is_less(b, a);
    case ScalarOp::Equal:
      return equal(low_word(a), low_word(b)) & equal(high_word(a), high_word(b));
    case ScalarOp::And:
    case ScalarOp::Or:
    case ScalarOp::Xor:
      return join_long(binary(op, low_word(a), low_word(b)),
                       binary(op, high_word(a), high_word(b)));
    case ScalarOp::ShiftLeft: return shift_left(a, low_word(b));
    case ScalarOp::ShiftRight: return shift_right(a, low_word(b));
    case ScalarOp::Select:
      return join_long(select(a, low_word(operands[1]), low_word(b)),
                       select(a, high_word(operands[1]), high_word(b)));
    default: fail("scalar operation {} has no form on 64 bits", static_cast<int>(op));
  }
}

Value convert_by_words(Value value) {
  if (value.type() == ScalarType::Int) return join_long(value, value >> 31);
  return value.type() == ScalarType::Long ? to_float(value) : from_float(value);
}

}  // namespace litejet::shader
