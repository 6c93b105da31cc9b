// The part of CUDA's driver API that Litejet uses. It is declared here so that building needs no
// CUDA toolkit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>

#include "base/shared_library.h"

namespace litejet::cuda {

using Result = int;
using Pointer = uint64_t;
using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = struct OpaqueStream*;
using Graph = struct OpaqueGraph*;
using GraphNode = struct OpaqueGraphNode*;
using GraphExec = struct OpaqueGraphExec*;

inline constexpr Result kNotReady = 600;
inline constexpr int kMultiprocessorCount = 16;
inline constexpr int kComputeCapabilityMajor = 75;
inline constexpr int kComputeCapabilityMinor = 76;
inline constexpr int kMaxSharedBytesOptIn = 97;
inline constexpr int kCacheBytes = 38;
inline constexpr int kFunctionMaxDynamicSharedBytes = 8;
inline constexpr int kPointerMemoryType = 2;
inline constexpr int kPointerDevice = 9;
inline constexpr int kPointerRangeStart = 11;
inline constexpr int kPointerRangeSize = 12;
inline constexpr unsigned kDeviceMemory = 2;
inline constexpr unsigned kStreamDefault = 0;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kHostAllocDeviceMap = 2;
/// The handle of a stream that every thread has, with no need to create it.
inline constexpr uintptr_t kStreamPerThread = 2;

struct KernelNodeParams {
  Function function = nullptr;
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  unsigned shared_bytes = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
};
static_assert(sizeof(KernelNodeParams) == 56);

struct alignas(64) TensorMap {
  std::array<uint64_t, 16> opaque{};
};

/// An edge along which the later kernel may start before the earlier one ends.
struct ProgrammaticEdge {
  uint8_t from_port = 1;
  uint8_t to_port = 0;
  uint8_t type = 1;
  std::array<uint8_t, 5> reserved{};
};

/// A node that runs a graph while a condition, which kernels set, is not zero.
struct WhileNodeParams {
  int node_type = 13;
  std::array<int, 3> reserved{};
  uint64_t condition = 0;
  int conditional_type = 1;
  unsigned graphs = 1;
  Graph* body = nullptr;  ///< The driver fills it in
  Context context = nullptr;
  std::array<int64_t, 26> padding{};
};
static_assert(sizeof(WhileNodeParams) == 256);

#define LITEJET_CUDA_FUNCTIONS(X)                                                                  \
  X(cuInit, unsigned)                                                                              \
  X(cuDriverGetVersion, int*)                                                                      \
  X(cuGetErrorString, Result, const char**)                                                        \
  X(cuDeviceGetCount, int*)                                                                        \
  X(cuDeviceGet, int*, int)                                                                        \
  X(cuDeviceGetName, char*, int, int)                                                              \
  X(cuDeviceGetAttribute, int*, int, int)                                                          \
  X(cuDevicePrimaryCtxRetain, Context*, int)                                                       \
  X(cuCtxPushCurrent_v2, Context)                                                                  \
  X(cuCtxPopCurrent_v2, Context*)                                                                  \
  X(cuModuleLoadData, Module*, const void*)                                                        \
  X(cuModuleUnload, Module)                                                                        \
  X(cuModuleGetFunction, Function*, Module, const char*)                                           \
  X(cuFuncSetAttribute, Function, int, int)                                                        \
  X(cuMemAlloc_v2, Pointer*, size_t)                                                               \
  X(cuMemFree_v2, Pointer)                                                                         \
  X(cuMemHostAlloc, void**, size_t, unsigned)                                                      \
  X(cuMemFreeHost, void*)                                                                          \
  X(cuMemHostGetDevicePointer_v2, Pointer*, void*, unsigned)                                       \
  X(cuMemcpyHtoDAsync_v2, Pointer, const void*, size_t, Stream)                                    \
  X(cuMemcpyDtoHAsync_v2, void*, Pointer, size_t, Stream)                                          \
  X(cuMemcpyDtoDAsync_v2, Pointer, Pointer, size_t, Stream)                                        \
  X(cuPointerGetAttributes, unsigned, int*, void**, Pointer)                                       \
  X(cuTensorMapEncodeTiled, TensorMap*, int, uint32_t, Pointer, const uint64_t*, const uint64_t*,  \
    const uint32_t*, const uint32_t*, int, int, int, int)                                          \
  X(cuTensorMapEncodeIm2col, TensorMap*, int, uint32_t, Pointer, const uint64_t*, const uint64_t*, \
    const int*, const int*, uint32_t, uint32_t, const uint32_t*, int, int, int, int)               \
  X(cuStreamCreate, Stream*, unsigned)                                                             \
  X(cuStreamDestroy_v2, Stream)                                                                    \
  X(cuStreamQuery, Stream)                                                                         \
  X(cuStreamSynchronize, Stream)                                                                   \
  X(cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
    unsigned, Stream, void**, void**)                                                              \
  X(cuGraphCreate, Graph*, unsigned)                                                               \
  X(cuGraphDestroy, Graph)                                                                         \
  X(cuGraphAddKernelNode, GraphNode*, Graph, const GraphNode*, size_t, const KernelNodeParams*)    \
  X(cuGraphInstantiateWithFlags, GraphExec*, Graph, uint64_t)                                      \
  X(cuGraphExecKernelNodeSetParams, GraphExec, GraphNode, const KernelNodeParams*)                 \
  X(cuGraphExecDestroy, GraphExec)                                                                 \
  X(cuGraphLaunch, GraphExec, Stream)

struct Api {
  SharedLibrary library{{"libcuda.so.1"}};

#define LITEJET_DECLARE(name, ...) \
  Result (*name)(__VA_ARGS__) = library.get<Result(__VA_ARGS__)>(#name);
  LITEJET_CUDA_FUNCTIONS(LITEJET_DECLARE)
#undef LITEJET_DECLARE

  using AddEdges = Result(Graph, const GraphNode*, const GraphNode*, const ProgrammaticEdge*,
                          size_t);
  /// These three are null before CUDA 12.3.
  AddEdges* add_edges = reinterpret_cast<AddEdges*>(library.find("cuGraphAddDependencies_v2"));
  using AddNode = Result(GraphNode*, Graph, const GraphNode*, size_t, WhileNodeParams*);
  AddNode* add_node = reinterpret_cast<AddNode*>(library.find("cuGraphAddNode"));
  using CreateCondition = Result(uint64_t*, Graph, Context, unsigned, unsigned);
  CreateCondition* create_condition =
      reinterpret_cast<CreateCondition*>(library.find("cuGraphConditionalHandleCreate"));

  /// Throws the driver's description of a failure.
  void check(Result result, const char* action) const;
};

/// Makes a context current for a scope, and leaves the caller's as it was.
class CurrentContext {
 public:
  CurrentContext(const Api& api, Context context) : api_(api) {
    api.check(api.cuCtxPushCurrent_v2(context), "enter its context");
  }
  /// For destructors, which go on either way.
  CurrentContext(const Api& api, Context context, std::nothrow_t /*tag*/)
      : api_(api), pushed_(api.cuCtxPushCurrent_v2(context) == 0) {}
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    Context popped = nullptr;
    if (pushed_) api_.cuCtxPopCurrent_v2(&popped);
  }

 private:
  const Api& api_;
  bool pushed_ = true;
};

}  // namespace litejet::cuda
