// Element types and shapes.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/scalar.h"

namespace litejet {

enum class Type : uint8_t { Float32, Float16, Int64, Int32, Int16, Int8, UInt8, Int4, Bool };

int64_t bits_of(Type type);
ScalarType scalar_type(Type type);
/// The type that holds every value of a scalar type.
Type full_type(ScalarType type);
/// The least and greatest values: infinities for floats.
Scalar lowest(Type type);
Scalar highest(Type type);

Scalar read_element(Type type, ByteView data, int64_t position);
/// Integers wrap, and halves round to nearest.
void write_element(Type type, std::span<std::byte> data, int64_t position, Scalar value);

/// Sizes, outermost first. Elements are dense and in row-major order.
using Shape = std::vector<int64_t>;

int64_t element_count(std::span<const int64_t> shape);
int64_t byte_count(Type type, int64_t elements);
std::string describe(const Shape& shape);

}  // namespace litejet
