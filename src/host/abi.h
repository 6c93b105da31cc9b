// The stock runtime's C ABI, which no package ships headers for. These layouts hold from TensorFlow
// Lite 2.14 to today's LiteRT, on 64-bit Linux.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

struct TfLiteDelegate;

namespace litejet::host {

enum class Status : int { Ok = 0, Error = 1 };

enum class DataType : int {
  Float32 = 1,
  Int32 = 2,
  UInt8 = 3,
  Int64 = 4,
  Bool = 6,
  Int16 = 7,
  Complex64 = 8,
  Int8 = 9,
  Float16 = 10,
  Resource = 14,
  UInt32 = 16,
  UInt16 = 17,
  Int4 = 18,
};

enum class Allocation : int { Constant = 1, Arena = 2, Dynamic = 4, KnownAtPrepare = 5, Lent = 8 };
enum class QuantizationKind : int { None = 0, Affine = 1, Blockwise = 2 };

/// A count, followed by the elements.
template <typename T>
struct Array {
  int size;

  std::span<const T> items() const {
    return {reinterpret_cast<const T*>(this + 1), static_cast<size_t>(size)};
  }
};
using IntArray = Array<int>;

struct AffineQuantization {
  const Array<float>* scales;
  const IntArray* zero_points;
  int axis;
};

struct BlockwiseQuantization {
  int scale_tensor;
  int zero_point_tensor;
  int block_size;
};

struct SparseLevel {
  int is_compressed;
  int dense_size;
  const IntArray* segments;
  const IntArray* indices;
};

struct Sparsity {
  const IntArray* traversal_order;
  const IntArray* block_map;
  const SparseLevel* levels;
  int level_count;
};

struct Tensor {
  DataType type;
  void* data;
  const IntArray* dims;
  float scale;
  int zero_point;
  Allocation allocation;
  size_t bytes;
  const void* backing;
  const char* name;
  TfLiteDelegate* delegate;
  int buffer_handle;
  bool data_is_stale;
  bool is_variable;
  QuantizationKind quantization_kind;
  const void* quantization;
  const Sparsity* sparsity;
  const IntArray* dims_signature;
};
static_assert(sizeof(Tensor) == 112 && offsetof(Tensor, allocation) == 32 &&
              offsetof(Tensor, is_variable) == 77 && offsetof(Tensor, sparsity) == 96);

/// In place of an optional input that is not given.
inline constexpr int kAbsent = -1;

struct Node {
  const IntArray* inputs;
  const IntArray* outputs;
  const IntArray* intermediates;
  const IntArray* temporaries;
  void* user_data;
  const void* builtin_data;
  const void* custom_data;
  int custom_data_size;
  TfLiteDelegate* delegate;
  bool might_have_side_effect;
};
static_assert(sizeof(Node) == 80 && offsetof(Node, custom_data_size) == 56);

struct Context;

struct Registration {
  void* (*init)(Context*, const char* buffer, size_t length);
  void (*free)(Context*, void* user_data);
  Status (*prepare)(Context*, Node*);
  Status (*invoke)(Context*, Node*);
  const void* profiling_string;
  int builtin_code;
  const char* custom_name;
  int version;
  std::array<void*, 3> unused;
};
static_assert(sizeof(Registration) == 88 && offsetof(Registration, custom_name) == 48);

struct DelegateParams {
  TfLiteDelegate* delegate;
  const IntArray* nodes;
  const IntArray* inputs;
  const IntArray* outputs;
};

struct Context {
  size_t tensor_count;
  Status (*get_execution_plan)(Context*, const IntArray** plan);
  Tensor* tensors;
  void* implementation;
  /// Takes over `dims`, and releases it with free().
  Status (*resize_tensor)(Context*, Tensor*, IntArray* dims);
  void (*report_error)(Context*, const char* format, ...);
  Status (*add_tensors)(Context*, int count, int* first);
  Status (*get_node)(Context*, int index, Node**, Registration**);
  Status (*replace_nodes)(Context*, Registration, const IntArray* nodes, TfLiteDelegate*);
  int cpu_threads;
  void* (*get_external_context)(Context*, int kind);
  std::array<void*, 8> unused;
  Status (*preview_partitions)(Context*, const IntArray* nodes, DelegateParams** partitions,
                               int* count);
  std::array<void*, 3> accessors;
  /// The context of another subgraph, which a delegate may read until it releases it.
  Status (*acquire_subgraph)(Context*, int index, Context** acquired);
  Status (*release_subgraph)(Context*, int index);
};
static_assert(offsetof(Context, replace_nodes) == 64 &&
              offsetof(Context, preview_partitions) == 152 &&
              offsetof(Context, acquire_subgraph) == 184);

inline constexpr int64_t kAllowDynamicTensors = 1;
inline constexpr int kLiteRtBufferContext = 4;

/// What a delegate that was made through the opaque API has in place of its own fields.
struct OpaqueBuilder {
  void* data;
  Status (*prepare)(Context*, TfLiteDelegate*, void* data);
  std::array<void*, 3> buffer_handle_functions;
  int64_t flags;
};

}  // namespace litejet::host

struct TfLiteDelegate {
  void* data;
  litejet::host::Status (*prepare)(litejet::host::Context*, TfLiteDelegate*);
  std::array<void*, 2> buffer_handle_copies;
  void (*free_buffer_handle)(litejet::host::Context*, TfLiteDelegate*, int* handle);
  int64_t flags;
  const litejet::host::OpaqueBuilder* opaque_builder;
};
static_assert(sizeof(TfLiteDelegate) == 56 && offsetof(TfLiteDelegate, flags) == 40);
