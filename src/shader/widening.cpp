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

/// With two constants, compilers make two instructions of what can be one.
Value masked_xor(Value word, int64_t mask, int64_t turned) {
  Builder& builder = word.builder();
  if (builder.capabilities().picks_bytes)
    return builder.emit(Opcode::MaskedXor, ScalarType::Int, {word}, mask, turned);
  return apply(ScalarOp::Xor, {word & builder.integer(mask), builder.integer(turned)});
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
  return half_fma(*steps, pack_halves(scale, scale), pair(low.builder(), kHalfSign, kHalfSign));
}

}  // namespace

Value field_as_float(Value part) {
  const Instruction& made = part.definition();
  const bool is_high = made.a + made.b > 23;
  const Value word = is_high ? part.operand(0) >> 16 : part.operand(0);
  const Lift lift = lift_of(made, made.a - (is_high ? 16 : 0), 23, 127);
  Builder& builder = part.builder();
  const Value offset = builder.integer(lift.offset);
  const Value result = bitcast(masked_xor(word, lift.mask, lift.offset), ScalarType::Float) -
                       bitcast(offset, ScalarType::Float);
  builder.widened().emplace(result.id(), part);
  return result;
}

std::optional<Value> halves_regrouped(Value low, Value high) {
  const Instruction& first = low.definition();
  const Instruction& second = high.definition();
  if (first.opcode != Opcode::UnpackHalf || second.opcode != Opcode::UnpackHalf ||
      !low.builder().capabilities().picks_bytes)
    return std::nullopt;
  return pick_bytes(low.operand(0), high.operand(0), 0x5410 + first.a * 0x22 + second.a * 0x2200);
}

std::optional<Value> fields_as_halves(Value low, Value high) {
  Builder& builder = low.builder();
  if (!builder.capabilities().half_arithmetic) return std::nullopt;
  const std::optional<Value> a = widened_byte(low);
  const std::optional<Value> b = widened_byte(high);
  if (!a || !b) return scaled_fields_as_halves(low, high);
  const Instruction& first = a->definition();
  const Instruction& second = b->definition();
  if (first.opcode != second.opcode || first.b != second.b || first.operands != second.operands)
    return std::nullopt;
  const Lift low_lift = lift_of(first, first.a % 8, 10, 15);
  const Lift high_lift = lift_of(second, second.a % 8, 10, 15);
  Value word = a->operand(0);
  Value lifted;
  if (second.a == first.a + 16) {
    if (first.a >= 8) word = word >> 8;
    lifted = masked_xor(word, low_lift.mask | high_lift.mask << 16,
                        low_lift.offset | high_lift.offset << 16);
  } else if (builder.capabilities().picks_bytes) {
    // One XOR turns the signs of all the word's fields, and the exponents come in as whole bytes.
    if (first.opcode == Opcode::SignedField)
      word = apply(ScalarOp::Xor, {word, builder.integer(first.b == 8 ? 0x80808080 : 0x88888888)});
    lifted = pick_bytes(word, pair(builder, low_lift.offset, high_lift.offset),
                        0x7050 | first.a / 8 | second.a / 8 << 8);
    if (first.b < 8)
      lifted = lifted & pair(builder, low_lift.mask | 0xFF00, high_lift.mask | 0xFF00);
  } else {
    return std::nullopt;
  }
  return half_fma(lifted, pair(builder, kHalfOne, kHalfOne),
                  pair(builder, low_lift.offset | kHalfSign, high_lift.offset | kHalfSign));
}

}  // namespace litejet::shader
