#include "shader/value.h"

#include <algorithm>
#include <optional>

#include "base/half.h"
#include "shader/float_bits.h"
#include "shader/long_words.h"
#include "shader/math.h"
#include "shader/widening.h"

namespace litejet::shader {
namespace {

Scalar scalar_of(Value constant) { return {constant.type(), constant.definition().a}; }

bool all_constant(std::span<const Value> values) {
  return std::ranges::all_of(values, &Value::is_constant);
}

bool is_field(Value value) {
  const Opcode opcode = value.definition().opcode;
  return opcode == Opcode::Field || opcode == Opcode::SignedField;
}

bool is_in_words(ScalarType type, const Builder& builder) {
  return type == ScalarType::Long && !builder.capabilities().long_integers;
}

/// The operand that an operation returns unchanged, if there is one.
std::optional<Value> identity(ScalarOp op, const Values& operands) {
  const Value a = operands.front();
  const Value b = operands.back();
  const bool exact = b.type() != ScalarType::Float;
  switch (op) {
    case ScalarOp::Select:
      if (operands[1] == b || a.is(0)) return b;
      return a.is(1) ? std::optional(operands[1]) : std::nullopt;
    case ScalarOp::Add:
      if (exact && a.is(0)) return b;
      [[fallthrough]];
    case ScalarOp::Sub:
    case ScalarOp::ShiftLeft:
    case ScalarOp::ShiftRight: return exact && b.is(0) ? std::optional(a) : std::nullopt;
    case ScalarOp::And:
      if (b.type() != ScalarType::Bool) return std::nullopt;
      if (a == b) return a;
      [[fallthrough]];
    case ScalarOp::Mul:
      if (b.is(1) || (exact && a.is(0))) return a;
      return a.is(1) || (exact && b.is(0)) ? std::optional(b) : std::nullopt;
    case ScalarOp::Or:
      if (a.is(0)) return b;
      return b.is(0) ? std::optional(a) : std::nullopt;
    default: return std::nullopt;
  }
}

/// A choice between part of a word and a constant, made on the whole word, so that the word's other
/// parts share it and can be packed again for free.
std::optional<Value> select_whole_word(Value condition, Value part, Value fill) {
  const Instruction& made = part.definition();
  if (!fill.is_constant()) return std::nullopt;
  if (made.opcode == Opcode::UnpackHalf) {
    const Value fills = pack_halves(fill, fill);
    if (unpack_half(fills, 0) != fill) return std::nullopt;
    return unpack_half(select(condition, part.operand(0), fills), made.a);
  }
  if (!is_field(part) || made.b < 8) return std::nullopt;
  const bool is_signed = made.opcode == Opcode::SignedField;
  const Value fills = pack(Values(static_cast<size_t>(32 / made.b), fill));
  if (field(fills, 0, made.b, is_signed) != fill) return std::nullopt;
  return field(select(condition, part.operand(0), fills), made.a, made.b, is_signed);
}

/// The result of an operation that needs no instruction of its own.
std::optional<Value> simplify(ScalarOp op, const Values& operands) {
  if (all_constant(operands)) {
    std::vector<Scalar> scalars;
    for (const Value operand : operands) scalars.push_back(scalar_of(operand));
    return operands.front().builder().constant(evaluate(op, scalars));
  }
  if (const auto unchanged = identity(op, operands)) return unchanged;
  const Value last = operands.back();
  if (op == ScalarOp::Select && last.type() != ScalarType::Long)
    return select_whole_word(operands[0], operands[1], last);
  if (last.type() == ScalarType::Float) return emulate(op, operands);
  switch (op) {
    case ScalarOp::Fma: return operands[0] * operands[1] + operands[2];
    case ScalarOp::AtLeast: return apply(ScalarOp::Max, operands);
    case ScalarOp::AtMost: return apply(ScalarOp::Min, operands);
    default: break;
  }
  if (is_in_words(last.type(), last.builder())) return apply_to_words(op, operands);
  return std::nullopt;
}

/// With no care for a float's range.
Value convert_number(Value value, ScalarType type) {
  Builder& builder = value.builder();
  if (type == ScalarType::Int && value.definition().opcode == Opcode::JoinLong)
    return value.operand(0);
  if (is_in_words(type, builder) || is_in_words(value.type(), builder))
    return convert_by_words(value);
  return builder.emit(Opcode::Convert, type, {value});
}

}  // namespace

const Instruction& Value::definition() const { return builder_->instruction(id_); }

double Value::number() const { return scalar_of(*this).number(); }

bool Value::is(double number) const { return is_constant() && this->number() == number; }

bool Value::applies(ScalarOp op) const {
  return definition().opcode == Opcode::Apply && definition().a == static_cast<int64_t>(op);
}

Value Value::like(double number) const { return builder_->constant(Scalar::of(type(), number)); }

Value apply(ScalarOp op, const Values& operands) {
  if (const auto simpler = simplify(op, operands)) return *simpler;
  const ScalarType type = is_comparison(op) ? ScalarType::Bool : operands.back().type();
  return operands.front().builder().emit(Opcode::Apply, type, operands, static_cast<int64_t>(op));
}

Value apply_in_range(ScalarOp op, Value a, Value b) {
  if (const auto simpler = simplify(op, {a, b})) return *simpler;
  return a.builder().emit(Opcode::Apply, a.type(), {a, b}, static_cast<int64_t>(op), 1);
}

Value at_least_with_no_negative_zero(Value x, Value bound) {
  if (!bound.is(0) || !x.builder().capabilities().bounds_keep_nan)
    return apply(ScalarOp::AtLeast, {x, bound});
  return x.builder().emit(Opcode::Apply, x.type(), {x, bound},
                          static_cast<int64_t>(ScalarOp::AtLeast));
}

Value convert(Value value, ScalarType type) {
  Builder& builder = value.builder();
  if (value.type() == type) return value;
  if (value.is_constant()) return builder.constant(litejet::convert(scalar_of(value), type));
  if (type == ScalarType::Bool) return !apply(ScalarOp::Equal, {value, value.like(0)});
  if (value.type() == ScalarType::Bool) {
    return select(value, builder.constant(Scalar::of(type, 1)),
                  builder.constant(Scalar::of(type, 0)));
  }
  if (type == ScalarType::Float && is_field(value)) return field_as_float(value);
  if (value.type() != ScalarType::Float) return convert_number(value, type);
  const double limit = type == ScalarType::Int ? 0x1p31 : 0x1p63;
  return select(less(value, limit), truncate(binary(ScalarOp::Max, value, -limit), type), limit);
}

Value truncate(Value value, ScalarType type) {
  if (value.is_constant()) return convert(value, type);
  return convert_number(value, type);
}

Value bitcast(Value value, ScalarType type) {
  if (value.type() == type) return value;
  if (value.is_constant()) return value.builder().constant({type, value.definition().a});
  if (value.definition().opcode == Opcode::Bitcast) return value.operand(0);
  // A word that was loaded or else zero stays that, so that it can be copied asynchronously.
  if (value.applies(ScalarOp::Select) && value.operand(1).definition().opcode == Opcode::Bitcast &&
      value.operand(2).is_constant())
    return select(value.operand(0), value.operand(1).operand(0), bitcast(value.operand(2), type));
  return value.builder().emit(Opcode::Bitcast, type, {value});
}

Value field(Value word, int64_t first_bit, int64_t bits, bool is_signed) {
  if (word.is_constant()) {
    const int64_t size = int64_t{1} << bits;
    const int64_t value = (word.definition().a >> first_bit) & (size - 1);
    return word.builder().integer(is_signed && value >= size / 2 ? value - size : value);
  }
  return word.builder().emit(is_signed ? Opcode::SignedField : Opcode::Field, ScalarType::Int,
                             {word}, first_bit, bits);
}

Value pack(std::span<const Value> fields) {
  Builder& builder = fields.front().builder();
  const int64_t bits = 32 / std::ssize(fields);
  Values parts;
  bool same_word = true;
  uint32_t folded = 0;
  for (const Value part : fields) {
    const Instruction& made = part.definition();
    const int64_t first_bit = bits * std::ssize(parts);
    const bool fits = is_field(part) && made.b == bits;
    same_word = same_word && fits && made.a == first_bit && part.operand(0) == fields[0].operand(0);
    folded |= (static_cast<uint32_t>(made.a) & ((1U << bits) - 1)) << first_bit;
    // Packing masks each part anyway, so cutting it to size first is wasted.
    parts.push_back(fits && made.a == 0 ? part.operand(0) : part);
  }
  if (same_word) return fields.front().operand(0);
  if (all_constant(fields)) return builder.integer(static_cast<int32_t>(folded));
  return builder.emit(Opcode::Pack, ScalarType::Int, parts);
}

Value unpack_half(Value word, int64_t which) {
  if (word.is_constant()) {
    const auto half = static_cast<uint16_t>(word.definition().a >> (16 * which));
    return word.builder().constant(Scalar::of_float(half_to_float(half)));
  }
  return word.builder().emit(Opcode::UnpackHalf, ScalarType::Float, {word}, which);
}

Value pack_halves(Value low, Value high) {
  Builder& builder = low.builder();
  const auto is_half = [](Value value, int64_t which) {
    return value.definition().opcode == Opcode::UnpackHalf && value.definition().a == which;
  };
  if (is_half(low, 0) && is_half(high, 1) && low.operand(0) == high.operand(0)) {
    return low.operand(0);
  }
  if (low.is_constant() && high.is_constant()) {
    return pack(Values{builder.integer(float_to_half(scalar_of(low).as_float())),
                       builder.integer(float_to_half(scalar_of(high).as_float()))});
  }
  if (const auto regrouped = halves_regrouped(low, high)) return *regrouped;
  if (const auto widened = fields_as_halves(low, high)) return *widened;
  if (low.applies(ScalarOp::Select) && high.applies(ScalarOp::Select) &&
      low.operand(0) == high.operand(0) && low.operand(2).is_constant() &&
      high.operand(2).is_constant()) {
    return select(low.operand(0), pack_halves(low.operand(1), high.operand(1)),
                  pack_halves(low.operand(2), high.operand(2)));
  }
  if (builder.capabilities().rounds_halves)
    return builder.emit(Opcode::PackHalves, ScalarType::Int, {low, high});
  // Truncation would bias a deep network.
  return builder.emit(Opcode::PackHalves, ScalarType::Int,
                      {rounded_to_half(low), rounded_to_half(high)});
}

Value join_long(Value low, Value high) {
  return low.builder().emit(Opcode::JoinLong, ScalarType::Long, {low, high});
}

Value high_word(Value value) {
  if (value.is_constant()) return value.builder().integer(value.definition().a >> 32);
  if (value.definition().opcode == Opcode::JoinLong) return value.operand(1);
  return value.builder().emit(Opcode::HighWord, ScalarType::Int, {value});
}

Value half_fma(Value a, Value b, Value c) {
  return a.builder().emit(Opcode::HalfFma, ScalarType::Int, {a, b, c});
}

Value byte_dot(Value bytes, bool are_signed, Value signed_bytes, Value sum) {
  if (sum.builder().capabilities().byte_dot) {
    return sum.builder().emit(Opcode::ByteDot, ScalarType::Int, {bytes, signed_bytes, sum},
                              are_signed ? 1 : 0);
  }
  for (int64_t bit = 0; bit < 32; bit += 8) {
    sum = fma(field(bytes, bit, 8, are_signed), field(signed_bytes, bit, 8, true), sum);
  }
  return sum;
}

Values to_words(Value value) {
  if (value.type() == ScalarType::Float) return {bitcast(value, ScalarType::Int)};
  if (value.type() == ScalarType::Long) return {convert(value, ScalarType::Int), high_word(value)};
  return {convert(value, ScalarType::Int)};
}

Value from_words(std::span<const Value> words, ScalarType type) {
  if (type == ScalarType::Float) return bitcast(words[0], type);
  if (type == ScalarType::Long) return join_long(words[0], words[1]);
  return convert(words[0], type);
}

}  // namespace litejet::shader
