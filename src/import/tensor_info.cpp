#include "import/tensor_info.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "host/int_array.h"
#include "import/limits.h"
#include "import/sparse.h"

namespace litejet::import {
namespace {

std::pair<Type, Kind> type_of(host::DataType type) {
  switch (type) {
    case host::DataType::Float32: return {Type::Float32, kFloat};
    case host::DataType::Float16: return {Type::Float16, kFloat};
    case host::DataType::Int32: return {Type::Int32, kInteger};
    case host::DataType::Int64: return {Type::Int64, kInteger};
    case host::DataType::Int16: return {Type::Int16, kNarrow};
    case host::DataType::Int8: return {Type::Int8, kNarrow};
    case host::DataType::UInt8: return {Type::UInt8, kNarrow};
    case host::DataType::UInt32: return {Type::Int32, kUnsigned};
    case host::DataType::UInt16: return {Type::Int16, kUnsigned};
    case host::DataType::Int4: return {Type::Int4, kNarrow};
    case host::DataType::Bool: return {Type::Bool, kBool};
    case host::DataType::Complex64: return {Type::Int64, kComplex};
    case host::DataType::Resource:
      fail("it uses a resource that Litejet cannot trace to a variable");
  }
  fail("tensors of TfLiteType {} are not supported", static_cast<int>(type));
}

Quantization read_affine(const host::AffineQuantization& affine, const TensorInfo& tensor) {
  if (affine.scales == nullptr || affine.scales->size == 0) return {};
  Quantization result{.scales = {affine.scales->items().begin(), affine.scales->items().end()},
                      .zero_points = host::to_vector<int64_t>(affine.zero_points)};
  // A host may shrink equal zero points to one.
  result.zero_points.resize(result.scales.size(),
                            result.zero_points.empty() ? 0 : result.zero_points[0]);
  if (result.is_per_tensor()) return result;
  result.axis = static_cast<size_t>(affine.axis);
  require(
      result.axis < tensor.shape.size() && tensor.shape[result.axis] == std::ssize(result.scales),
      "{} scales do not fit axis {} of {}", result.scales.size(), affine.axis,
      describe(tensor.shape));
  return result;
}

Quantization read_blockwise(const host::Context& context, const host::BlockwiseQuantization& blocks,
                            const TensorInfo& tensor) {
  require(blocks.zero_point_tensor < 0, "blockwise quantization with zero points is not supported");
  require(
      blocks.scale_tensor >= 0 && static_cast<size_t>(blocks.scale_tensor) < context.tensor_count &&
          context.tensors[blocks.scale_tensor].quantization_kind == host::QuantizationKind::None,
      "the scales of a blockwise tensor are missing");
  const TensorInfo scales(context, blocks.scale_tensor);
  const int64_t count = element_count(scales.shape);
  require(scales.constant && scales.is(kFloat) &&
              count * blocks.block_size == element_count(tensor.shape),
          "the scales of a blockwise tensor do not cover it");
  Quantization result{.zero_points = {0}, .block_size = blocks.block_size};
  const SharedBytes data = scales.dense_data();
  for (int64_t i = 0; i < count; ++i)
    result.scales.push_back(read_element(scales.type, data.view, i).as_float());
  return result;
}

Quantization read_quantization(const host::Context& context, const TensorInfo& tensor) {
  const host::Tensor& source = context.tensors[tensor.index];
  if (source.quantization == nullptr) return {};
  switch (source.quantization_kind) {
    case host::QuantizationKind::None: return {};
    case host::QuantizationKind::Affine:
      return read_affine(*static_cast<const host::AffineQuantization*>(source.quantization),
                         tensor);
    case host::QuantizationKind::Blockwise:
      return read_blockwise(
          context, *static_cast<const host::BlockwiseQuantization*>(source.quantization), tensor);
  }
  fail("quantization of type {} is not supported", static_cast<int>(source.quantization_kind));
}

}  // namespace

std::string describe_kinds(Kinds kinds) {
  constexpr std::array kNames{"float", "q8",      "q16",      "int",   "small int",
                              "bool",  "complex", "unsigned", "handle"};
  std::vector<const char*> names;
  for (size_t bit = 0; bit < kNames.size(); ++bit) {
    if (((kinds >> bit) & 1U) != 0) names.push_back(kNames.at(bit));
  }
  return join(names);
}

bool Quantization::is_symmetric() const {
  return std::ranges::all_of(zero_points, [](int64_t zero) { return zero == 0; });
}

TensorInfo::TensorInfo(const host::Context& context, int tensor_index, const TensorInfo* passed,
                       bool holds_scores)
    : index(tensor_index) {
  const host::Tensor& source = context.tensors[index];
  std::tie(type, kind) = type_of(source.type);
  shape = host::to_vector<int64_t>(source.dims);
  is_scores = holds_scores && source.type == host::DataType::Float32;
  require_within_limits(shape, is_scores);
  if (passed != nullptr) {
    std::tie(shape, constant, sparsity) =
        std::tie(passed->shape, passed->constant, passed->sparsity);
  } else if (source.allocation == host::Allocation::Constant) {
    sparsity = source.sparsity;
    const auto needed = sparsity != nullptr
                            ? source.bytes
                            : static_cast<size_t>(byte_count(type, element_count(shape)));
    require(source.bytes >= needed, "a constant of shape {} holds only {} bytes", describe(shape),
            source.bytes);
    constant = ByteView(static_cast<const std::byte*>(source.data), needed);
    if (sparsity != nullptr) check_sparse(*sparsity, shape, type, *constant);
  }
  if (kind == kNarrow) quantization = read_quantization(context, *this);
  if (quantization.is_per_tensor() && quantization.scale() == 0) quantization = {};
  if (!quantization.scales.empty()) kind = type == Type::Int16 ? kQuantized16 : kQuantized8;
  require(std::ranges::all_of(quantization.scales,
                              [&](float scale) {
                                return std::isfinite(scale) &&
                                       (scale >= 0 || quantization.block_size > 0);
                              }),
          "a quantization scale is negative or not finite");
  require(constant || (type != Type::Int4 && quantization.scales.size() <= 1),
          "only constants may be int4 or have several scales");
}

TensorInfo::TensorInfo(int tensor_index, std::string variable_name)
    : index(tensor_index), type(Type::Int32), kind(kHandle), variable(std::move(variable_name)) {
  static constexpr std::array<std::byte, 4> kZero{};
  constant = kZero;
}

SharedBytes TensorInfo::dense_data() const {
  const ByteView data = constant.value_or(ByteView());
  return sparsity != nullptr ? SharedBytes::take(densify(*sparsity, shape, type, data))
                             : SharedBytes{data};
}

void TensorInfo::add_to(Hash& hash) const {
  hash.add(index)
      .add(type)
      .add(kind)
      .add_all(quantization.scales)
      .add_all(quantization.zero_points);
  hash.add(quantization.axis).add(quantization.block_size).add(variable);
  if (constant) hash.add_all(shape).add_bytes(dense_data().view);
}

}  // namespace litejet::import
