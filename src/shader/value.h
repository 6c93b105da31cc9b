// Scalars of the kernel language. Each operation appends to the kernel being built, unless it can
// be folded or has been computed already.
#pragma once

#include <span>
#include <vector>

#include "shader/kernel.h"

namespace litejet::shader {

class Builder;

class Value {
 public:
  Value() = default;
  Value(Builder* builder, int id) : builder_(builder), id_(id) {}

  Builder& builder() const { return *builder_; }
  int id() const { return id_; }
  const Instruction& definition() const;
  ScalarType type() const { return definition().type; }
  Value operand(size_t position) const { return {builder_, definition().operands.at(position)}; }
  bool is_constant() const { return definition().opcode == Opcode::Constant; }
  /// Of a constant.
  double number() const;
  /// Whether this is a constant equal to `number`.
  bool is(double number) const;
  bool applies(ScalarOp op) const;
  /// A constant of this value's type.
  Value like(double number) const;
  bool operator==(const Value&) const = default;

 private:
  Builder* builder_ = nullptr;
  int id_ = -1;
};

using Values = std::vector<Value>;

Value apply(ScalarOp op, const Values& operands);
/// For positions, which never wrap. Compilers that know it fold more into addresses.
Value apply_in_range(ScalarOp op, Value a, Value b);
/// As on the host: floats saturate.
Value convert(Value value, ScalarType type);
/// A float to an integer. The result means nothing outside the integer's range.
Value truncate(Value value, ScalarType type);
Value bitcast(Value value, ScalarType type);

/// A value, or a number that takes the type of the other operand.
class Operand {
 public:
  Operand(Value value) : value_(value) {}
  Operand(double number) : number_(number) {}
  Value beside(const Operand& other) const {
    return value_ == Value() ? other.value_.like(number_) : value_;
  }

 private:
  Value value_;
  double number_ = 0;
};

inline Value binary(ScalarOp op, Operand a, Operand b) {
  return apply(op, {a.beside(b), b.beside(a)});
}
inline Value operator+(Operand a, Operand b) { return binary(ScalarOp::Add, a, b); }
inline Value operator-(Operand a, Operand b) { return binary(ScalarOp::Sub, a, b); }
inline Value operator*(Operand a, Operand b) { return binary(ScalarOp::Mul, a, b); }
inline Value operator&(Operand a, Operand b) { return binary(ScalarOp::And, a, b); }
inline Value operator|(Operand a, Operand b) { return binary(ScalarOp::Or, a, b); }
inline Value operator<<(Value a, Operand b) { return binary(ScalarOp::ShiftLeft, a, b); }
inline Value operator>>(Value a, Operand b) { return binary(ScalarOp::ShiftRight, a, b); }
inline Value operator-(Value a) { return apply(ScalarOp::Neg, {a}); }
inline Value operator!(Value a) { return apply(ScalarOp::Not, {a}); }
inline Value less(Operand a, Operand b) { return binary(ScalarOp::Less, a, b); }
inline Value equal(Operand a, Operand b) { return binary(ScalarOp::Equal, a, b); }
inline Value abs(Value a) { return apply(ScalarOp::Abs, {a}); }
inline Value reciprocal(Value a) { return apply(ScalarOp::Reciprocal, {a}); }
/// NaN becomes `low`.
inline Value clamp(Value x, Operand low, Operand high) {
  return binary(ScalarOp::Min, binary(ScalarOp::Max, x, low), high);
}
/// AtLeast, of a value that is never -0.
Value at_least_with_no_negative_zero(Value x, Value bound);
/// The one place where a product may be fused with a sum. All else rounds as it is written.
inline Value fma(Value a, Value b, Value c) { return apply(ScalarOp::Fma, {a, b, c}); }
inline Value select(Value condition, Operand a, Operand b) {
  return apply(ScalarOp::Select, {condition, a.beside(b), b.beside(a)});
}

Value field(Value word, int64_t first_bit, int64_t bits, bool is_signed);
/// Two or four integers, each cut to its share of one word.
Value pack(std::span<const Value> fields);
Value unpack_half(Value word, int64_t which);
Value pack_halves(Value low, Value high);
Value join_long(Value low, Value high);
Value high_word(Value value);

/// Needs `half_arithmetic`.
Value half_fma(Value a, Value b, Value c);
/// `sum` plus the dot product of four bytes and four signed bytes. Works on any device.
Value byte_dot(Value bytes, bool are_signed, Value signed_bytes, Value sum);

/// Any value as the words that hold it, and back.
Values to_words(Value value);
Value from_words(std::span<const Value> words, ScalarType type);

}  // namespace litejet::shader
