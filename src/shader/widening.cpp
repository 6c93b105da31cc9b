#include "shader/widening.h"

#include "shader/builder.h"

namespace litejet::shader {
namespace {

constexpr int64_t kHalfOne = 0x3C00;
constexpr int64_t kHalfSign = 0x8000;

struct Lift {
  int64_t mask;
  int64_t offset;
};

/// For a field at `first_bit` of a float that has this many bits of fraction, and this bias.
Lift lift_of(const Instruction& field, int64_t first_bit, int64_t fraction, int64_t bias) {
  const int64_t sign = field.opcode == Opcode::SignedField ? int64_t{1} << (field.b - 1) : 0;
  return {((int64_t{1} << field.b) - 1) << first_bit,
          ((bias + fraction - first_bit) << fraction) | (sign << first_bit)};
}

Value pair(Builder& builder, int64_t low, int64_t high) {
  return builder.integer(low | high << 16);
}

/// Each nibble of `selector` names one of the eight bytes.
Value pick_bytes(Value low, Value high, int64_t selector) {
  return low.builder().emit(Opcode::PickBytes, ScalarType::Int, {low, high}, selector);
}

std::optional<Value> widened_byte(Value value) {
  const auto& widened = value.builder().widened();
  const auto found = widened.find(value.id());
  if (found == widened.end() ||
      (found->second.definition().b != 4 && found->second.definition().b != 8))
    return std::nullopt;
  return found->second;
}

/// The product of a byte and a half is exact in float32, so it is rounded once either way.
std::optional<Value> scaled_fields_as_halves(Value low, Value high) {
  if (!low.applies(ScalarOp::Mul) || !high.applies(ScalarOp::Mul)) return std::nullopt;
  const Value scale = low.operand(1);
  if (scale != high.operand(1) || scale.definition().opcode != Opcode::UnpackHalf ||
      !widened_byte(low.operand(0)))
    return std::nullopt;
  const std::optional<Value> steps = fields_as_halves(low.operand(0), high.operand(0));
  if (!steps) return std::nullopt;
  const int64_t twice = scale.definition().a == 0 ? 0x1010 : 0x3232;
  return half_fma(*steps, pick_bytes(scale.operand(0), scale.operand(0), twice),
                  pair(low.builder(), kHalfSign, kHalfSign));
}

}  // namespace

Value field_as_float(Value part) {
  const Instruction& made = part.definition();
  const bool is_high = made.a + made.b > 23;
  const Value word = is_high ? part.operand(0) >> 16 : part.operand(0);
  const Lift lift = lift_of(made, made.a - (is_high ? 16 : 0), 23, 127);
  Builder& builder = part.builder();
  const Value offset = builder.integer(lift.offset);
  const Value result = bitcast(apply(ScalarOp::Xor, {word & builder.integer(lift.mask), offset}),
                               ScalarType::Float) -
                       bitcast(offset, ScalarType::Float);
  builder.widened().emplace(result.id(), part);
  return result;
}

std::optional<Value> fields_as_halves(Value low, Value high) {
  Builder& builder = low.builder();
  if (!builder.capabilities().picks_bytes || !builder.capabilities().half_arithmetic)
    return std::nullopt;
  const std::optional<Value> a = widened_byte(low);
  const std::optional<Value> b = widened_byte(high);
  if (!a || !b) return scaled_fields_as_halves(low, high);
  const Instruction& first = a->definition();
  const Instruction& second = b->definition();
  if (first.opcode != second.opcode || first.b != second.b || first.operands != second.operands)
    return std::nullopt;
  const Lift low_lift = lift_of(first, first.a % 8, 10, 15);
  const Lift high_lift = lift_of(second, second.a % 8, 10, 15);
  // One XOR turns the signs of all the word's fields, and the exponents come in as whole bytes.
  Value word = a->operand(0);
  if (first.opcode == Opcode::SignedField)
    word = apply(ScalarOp::Xor, {word, builder.integer(first.b == 8 ? 0x80808080 : 0x88888888)});
  Value lifted = pick_bytes(word, pair(builder, low_lift.offset, high_lift.offset),
                            0x7050 | first.a / 8 | second.a / 8 << 8);
  if (first.b < 8) lifted = lifted & pair(builder, low_lift.mask | 0xFF00, high_lift.mask | 0xFF00);
  return half_fma(lifted, pair(builder, kHalfOne, kHalfOne),
                  pair(builder, low_lift.offset | kHalfSign, high_lift.offset | kHalfSign));
}

}  // namespace litejet::shader
