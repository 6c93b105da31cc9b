#include "validation/value.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "base/half.h"
#include "runtime/schema.h"
#include "validation/runner.h"

namespace litejet::validation {
namespace {

template <typename T>
T load(const std::byte* place) {
  T number;
  std::memcpy(&number, place, sizeof(T));
  return number;
}

template <typename T>
void store(T number, std::byte* place) {
  std::memcpy(place, &number, sizeof(T));
}

template <typename T>
constexpr ElementType plain(DataType type, const char* name, char kind) {
  return {type,
          name,
          kind,
          sizeof(T),
          static_cast<double>(std::numeric_limits<T>::lowest()),
          kind == 'b' ? 1 : static_cast<double>(std::numeric_limits<T>::max()),
          [](const std::byte* place) { return static_cast<double>(load<T>(place)); },
          [](double number, std::byte* place) { store(static_cast<T>(number), place); }};
}

// The delegate has no use for the last four, so host::DataType does not name them.
constexpr std::array kTypes{
    plain<float>(DataType::Float32, "float32", 'f'),
    ElementType{
        DataType::Float16, "float16", 'f', 2, -kLargestHalf, kLargestHalf,
        [](const std::byte* place) -> double { return half_to_float(load<uint16_t>(place)); },
        [](double number, std::byte* place) {
          store(float_to_half(static_cast<float>(number)), place);
        }},
    plain<int8_t>(DataType::Int8, "int8", 'i'),
    plain<int16_t>(DataType::Int16, "int16", 'i'),
    plain<int32_t>(DataType::Int32, "int32", 'i'),
    plain<int64_t>(DataType::Int64, "int64", 'i'),
    plain<uint8_t>(DataType::UInt8, "uint8", 'u'),
    plain<uint8_t>(DataType::Bool, "bool", 'b'),
    plain<double>(DataType{11}, "float64", 'f'),
    plain<uint64_t>(DataType{13}, "uint64", 'u'),
    plain<uint32_t>(DataType{16}, "uint32", 'u'),
    plain<uint16_t>(DataType{17}, "uint16", 'u'),
};

}  // namespace

std::span<const ElementType> element_types() { return kTypes; }

const ElementType& element_type(const TensorDetails& tensor) {
  const auto* const found = std::ranges::find(kTypes, tensor.type, &ElementType::type);
  require(found != kTypes.end(), "the tensor '{}' does not hold real numbers: its TfLiteType is {}",
          tensor.name, static_cast<int>(tensor.type));
  return *found;
}

bool holds_real_numbers(const TensorDetails& tensor) {
  return std::ranges::count(kTypes, tensor.type, &ElementType::type) > 0;
}

bool is_quantized(const TensorDetails& tensor) {
  return tensor.scale != 0 && tensor.type != DataType::Float32;
}

TensorDetails details_of(const schema::Tensor& tensor) {
  // The TfLiteType of each of the schema's types.
  constexpr std::array kHostTypes{1, 10, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17};
  const auto code = static_cast<size_t>(tensor.type());
  TensorDetails details{.name = flatbuffers::GetString(tensor.name()),
                        .type = DataType{code < kHostTypes.size() ? kHostTypes[code] : 0},
                        .shape = runtime::items(tensor.shape())};
  if (const schema::Quantization* quantization = tensor.quantization()) {
    const auto scales = runtime::items(quantization->scale());
    const auto zero_points = runtime::items(quantization->zero_point());
    details.scale = scales.empty() ? 0 : scales.front();
    details.zero_point = zero_points.empty() ? 0 : static_cast<int>(zero_points.front());
  }
  return details;
}

size_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
}

bool accepts(const TensorDetails& input, const Shape& shape) {
  return std::ranges::equal(input.signature, shape,
                            [](int wanted, int size) { return wanted < 0 || wanted == size; });
}

std::string describe(const TensorDetails& tensor) {
  std::vector<std::string> sizes;
  for (const int size : tensor.signature.empty() ? tensor.shape : tensor.signature) {
    sizes.push_back(size < 0 ? "?" : std::to_string(size));
  }
  return text("{}[{}]", element_type(tensor).name, join(sizes, ","));
}

std::vector<double> real_numbers(const Value& value) {
  const ElementType& type = element_type(value);
  const bool has_scale = value.scale != 0 && type.kind != 'f';
  std::vector<double> numbers(value.data.size() / type.size);
  for (size_t i = 0; i < numbers.size(); ++i) {
    const double stored = type.read(&value.data[i * type.size]);
    numbers[i] = has_scale ? (stored - value.zero_point) * value.scale : stored;
  }
  return numbers;
}

Value stored_as(const TensorDetails& tensor, const std::vector<double>& numbers) {
  const ElementType& type = element_type(tensor);
  Value value{tensor, Bytes(numbers.size() * type.size)};
  for (size_t i = 0; i < numbers.size(); ++i) type.write(numbers[i], &value.data[i * type.size]);
  return value;
}

std::vector<TensorDetails> inputs_of(const Model& model) {
  return Runner(model, {.uses_xnnpack = false}).inputs();
}

}  // namespace litejet::validation
