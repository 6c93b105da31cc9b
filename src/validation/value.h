// Tensors with their data, and the numbers in them.
#pragma once

#include "runtime/session.h"

namespace litejet::schema {
struct Tensor;
}

namespace litejet::validation {

using host::DataType;
using runtime::Model;
using runtime::Shape;
using runtime::TensorDetails;

struct Value : TensorDetails {
  Bytes data;
};

/// The inputs, or the outputs, of one call.
using Sample = std::vector<Value>;
using Samples = std::vector<Sample>;

struct ElementType {
  DataType type;
  const char* name;
  char kind;  ///< As NumPy has it: f, i, u or b
  size_t size;
  double lowest;
  double highest;
  double (*read)(const std::byte*);
  void (*write)(double, std::byte*);
};

std::span<const ElementType> element_types();
/// Throws for strings, complex numbers and the like.
const ElementType& element_type(const TensorDetails& tensor);
bool holds_real_numbers(const TensorDetails& tensor);
bool is_quantized(const TensorDetails& tensor);

/// As the model declares it. Of several scales, it has the first.
TensorDetails details_of(const schema::Tensor& tensor);

size_t element_count(const Shape& shape);
/// Whether the input has this shape, or may be resized to it.
bool accepts(const TensorDetails& input, const Shape& shape);
/// Such as "float32[1,?,?,3]".
std::string describe(const TensorDetails& tensor);

/// Dequantized, if the value is quantized.
std::vector<double> real_numbers(const Value& value);
/// A value like `tensor` that stores these numbers as they are.
Value stored_as(const TensorDetails& tensor, const std::vector<double>& numbers);

/// Without a delegate or any allocation.
std::vector<TensorDetails> inputs_of(const Model& model);

}  // namespace litejet::validation
