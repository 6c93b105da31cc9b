#include "graph/types.h"

#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/half.h"
#include "base/integers.h"

namespace litejet {
namespace {

template <typename T>
T read_as(ByteView data, int64_t position) {
  T value;
  std::memcpy(&value, data.data() + position * static_cast<int64_t>(sizeof(T)), sizeof(T));
  return value;
}

template <typename T>
void write_as(std::span<std::byte> data, int64_t position, int64_t value) {
  const auto narrowed = static_cast<T>(value);
  std::memcpy(data.data() + position * static_cast<int64_t>(sizeof(T)), &narrowed, sizeof(T));
}

}  // namespace

int64_t bits_of(Type type) {
  switch (type) {
    case Type::Int64: return 64;
    case Type::Float32:
    case Type::Int32: return 32;
    case Type::Float16:
    case Type::Int16: return 16;
    case Type::Int4: return 4;
    default: return 8;
  }
}

ScalarType scalar_type(Type type) {
  switch (type) {
    case Type::Float32:
    case Type::Float16: return ScalarType::Float;
    case Type::Int64: return ScalarType::Long;
    case Type::Bool: return ScalarType::Bool;
    default: return ScalarType::Int;
  }
}

Type full_type(ScalarType type) {
  switch (type) {
    case ScalarType::Float: return Type::Float32;
    case ScalarType::Long: return Type::Int64;
    case ScalarType::Bool: return Type::Bool;
    default: return Type::Int32;
  }
}

Scalar highest(Type type) {
  const ScalarType scalar = scalar_type(type);
  if (scalar == ScalarType::Float) return Scalar::of_float(INFINITY);
  if (type == Type::Bool || type == Type::UInt8) return {scalar, type == Type::Bool ? 1 : 255};
  return {scalar, INT64_MAX >> (64 - bits_of(type))};
}

Scalar lowest(Type type) {
  const ScalarType scalar = scalar_type(type);
  if (scalar == ScalarType::Float) return Scalar::of_float(-INFINITY);
  return {scalar, type == Type::Bool || type == Type::UInt8 ? 0 : -highest(type).bits - 1};
}

Scalar read_element(Type type, ByteView data, int64_t position) {
  switch (type) {
    case Type::Float32: return {ScalarType::Float, read_as<int32_t>(data, position)};
    case Type::Float16: return Scalar::of_float(half_to_float(read_as<uint16_t>(data, position)));
    case Type::Int64: return {ScalarType::Long, read_as<int64_t>(data, position)};
    case Type::Int32: return {ScalarType::Int, read_as<int32_t>(data, position)};
    case Type::Int16: return {ScalarType::Int, read_as<int16_t>(data, position)};
    case Type::Int8: return {ScalarType::Int, read_as<int8_t>(data, position)};
    case Type::UInt8: return {ScalarType::Int, read_as<uint8_t>(data, position)};
    case Type::Bool: return {ScalarType::Bool, read_as<uint8_t>(data, position) != 0 ? 1 : 0};
    default: {
      const int nibble = (read_as<uint8_t>(data, position / 2) >> (position % 2 * 4)) & 15;
      return {ScalarType::Int, nibble < 8 ? nibble : nibble - 16};
    }
  }
}

void write_element(Type type, std::span<std::byte> data, int64_t position, Scalar value) {
  if (type == Type::Float16) value.bits = float_to_half(value.as_float());
  switch (bits_of(type)) {
    case 64: write_as<int64_t>(data, position, value.bits); break;
    case 32: write_as<int32_t>(data, position, value.bits); break;
    case 16: write_as<int16_t>(data, position, value.bits); break;
    case 8: write_as<int8_t>(data, position, value.bits); break;
    default: {
      const int64_t shift = position % 2 * 4;
      const int64_t other = read_as<uint8_t>(data, position / 2) & (0xF0 >> shift);
      write_as<int8_t>(data, position / 2, other | ((value.bits & 15) << shift));
    }
  }
}

int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(count, size, &count) || count > INT64_MAX / 64) {
      fail("the shape [{}] is not valid", join(shape));
    }
  }
  return count;
}

int64_t byte_count(Type type, int64_t elements) { return ceil_div(elements * bits_of(type), 8); }

std::string describe(const Shape& shape) { return text("[{}]", join(shape)); }

}  // namespace litejet
