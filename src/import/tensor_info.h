// What the importer keeps of the host's tensors.
#pragma once

#include <optional>

#include "base/hash.h"
#include "graph/types.h"
#include "host/abi.h"

namespace litejet::import {

/// The families of element types that ops accept, as bits of a set.
enum Kind : uint16_t {
  kFloat = 1,       ///< float32, float16
  kQuantized8 = 2,  ///< int8, uint8 and int4 with a scale
  kQuantized16 = 4,
  kInteger = 8,  ///< int32, int64
  kNarrow = 16,  ///< int8, uint8 and int16 with no scale
  kBool = 32,
  kComplex = 64,
  kUnsigned = 128,  ///< uint16 and uint32, held as the bits of Int16 and Int32
  kHandle = 256,    ///< Of a resource variable
};
using Kinds = unsigned;
inline constexpr Kinds kQuantized = kQuantized8 | kQuantized16;
inline constexpr Kinds kReal = kFloat | kQuantized;
inline constexpr Kinds kNumber = kReal | kInteger | kNarrow;
inline constexpr Kinds kAnyKind = kNumber | kBool | kComplex | kUnsigned;

std::string describe_kinds(Kinds kinds);

/// real = scale * (stored - zero point)
struct Quantization {
  std::vector<float> scales;  ///< One, or one for each index along `axis`, or for each block
  std::vector<int64_t> zero_points;
  size_t axis = 0;
  int64_t block_size = 0;  ///< Above zero, runs of this many elements share a scale

  bool is_per_tensor() const { return scales.size() == 1; }
  bool is_symmetric() const;
  double scale() const { return scales.at(0); }
  int64_t zero_point() const { return zero_points.at(0); }
  bool operator==(const Quantization&) const = default;
};

struct TensorInfo {
  /// Throws the reason if Litejet cannot hold the tensor. `passed` is a constant that it stands
  /// for.
  TensorInfo(const host::Context& context, int tensor_index, const TensorInfo* passed = nullptr,
             bool holds_scores = false);
  /// A handle.
  TensorInfo(int tensor_index, std::string variable_name);

  int index;
  Type type = Type::Float32;  ///< A complex number is held as the bits of an Int64
  Kind kind = kFloat;
  Shape shape;  ///< Stale, unless the tensor is constant
  Quantization quantization;
  std::optional<ByteView> constant;
  const host::Sparsity* sparsity = nullptr;
  bool is_scores = false;  ///< Of attention, and so of any size
  std::string variable;    ///< That of a handle, which is otherwise a constant zero

  bool is(Kinds kinds) const { return (kind & kinds) != 0; }
  /// The elements of a constant, expanded if it is sparse.
  SharedBytes dense_data() const;
  /// Adds all that a plan depends on, weights included.
  void add_to(Hash& hash) const;
};

}  // namespace litejet::import
