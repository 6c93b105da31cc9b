// A CUDA driver for a machine with no GPU. It reports an sm_90 device, so that NVRTC can compile
// the CUDA back end's kernels, but cannot run them: it takes each to be the probe's, y = 2x + 1.
// Unless STUB_CUDA_COMPUTES is set, only the probe computes, and every later output is all ones.
// STUB_CUDA_VERSION and STUB_CUDA_ARCHITECTURE make it another driver or device.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "device/cuda/ferry.h"

using namespace litejet::cuda;

struct litejet::cuda::OpaqueGraphNode {
  size_t index = 0;
  Pointer input = 0;
  Pointer output = 0;
  Pointer ferried_end = 0;  ///< Of the output, if the kernel is a ferry
  Pointer flags = 0;
};

/// An executable graph is a copy of the graph.
struct litejet::cuda::OpaqueGraph {
  std::deque<OpaqueGraphNode> nodes;
  Graph body = nullptr;
};

namespace {

constexpr Result kInvalidValue = 1;
constexpr Result kInvalidContext = 201;
constexpr Result kMisalignedAddress = 716;
constexpr size_t kAlignment = 256;

struct Allocation {
  Pointer start = 0;
  size_t bytes = 0;
  bool is_on_device = false;
};

std::mutex allocating;
auto& allocations = *new std::map<Pointer, Allocation, std::greater<>>;
std::atomic<int> graphs_made = 0;
thread_local int contexts_pushed = 0;

int setting(const char* name, int otherwise) {
  const char* const given = std::getenv(name);
  return given != nullptr ? std::stoi(given) : otherwise;
}

bool computes() { return graphs_made <= 1 || std::getenv("STUB_CUDA_COMPUTES") != nullptr; }

Allocation holder_of(Pointer pointer) {
  const std::lock_guard lock(allocating);
  const auto found = allocations.lower_bound(pointer);
  const bool holds = found != allocations.end() && pointer < found->first + found->second.bytes;
  return holds ? found->second : Allocation();
}

size_t bytes_from(Pointer pointer) {
  const Allocation holder = holder_of(pointer);
  return holder.bytes > 0 ? holder.start + holder.bytes - pointer : 0;
}

Result allocate(void** memory, size_t bytes, bool is_on_device) {
  if (contexts_pushed == 0) return kInvalidContext;
  if (bytes == 0 || posix_memalign(memory, kAlignment, bytes) != 0) return kInvalidValue;
  if (!is_on_device) std::memset(*memory, 1, bytes);
  const auto start = reinterpret_cast<Pointer>(*memory);
  const std::lock_guard lock(allocating);
  allocations[start] = {start, bytes, is_on_device};
  return 0;
}

Result copy(Pointer to, Pointer from, size_t bytes, Pointer on_device) {
  if (contexts_pushed == 0) return kInvalidContext;
  if (bytes_from(on_device) < bytes) return kInvalidValue;
  if (computes()) std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes);
  return 0;
}

const auto kFerry = reinterpret_cast<Function>(&allocating);

OpaqueGraphNode node_of(size_t index, const KernelNodeParams& launch) {
  const auto argument = [&](int i) { return *static_cast<Pointer*>(launch.arguments[i]); };
  if (launch.function != kFerry) return {index, argument(0), argument(1)};
  return {index, argument(0), argument(1), argument(2), argument(3)};
}

void ferry(const OpaqueGraphNode& node) {
  const bool is_upload = holder_of(node.output).is_on_device;
  for (size_t piece = 0; node.output + piece * kFerryPieceBytes < node.ferried_end; ++piece) {
    auto& flag = *reinterpret_cast<std::atomic<uint32_t>*>(node.flags + piece * kFerryFlagBytes);
    while (is_upload && flag == 0) std::this_thread::yield();
    const size_t first = piece * kFerryPieceBytes;
    std::memcpy(reinterpret_cast<void*>(node.output + first),
                reinterpret_cast<void*>(node.input + first),
                std::min<size_t>(kFerryPieceBytes, node.ferried_end - node.output - first));
    flag = 1;
  }
}

}  // namespace

#define SUCCEEDS(name) \
  Result name() { return 0; }

extern "C" {

Result cuDriverGetVersion(int* version) {
  *version = setting("STUB_CUDA_VERSION", 13000);
  return 0;
}

Result cuDeviceGetCount(int* count) {
  *count = 1;
  return 0;
}

Result cuDeviceGetName(char* name, int size, int /*device*/) {
  std::strncpy(name, "Stub", static_cast<size_t>(size));
  return 0;
}

Result cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  const int architecture = setting("STUB_CUDA_ARCHITECTURE", 90);
  switch (attribute) {
    case kMultiprocessorCount: *value = 132; break;
    case kComputeCapabilityMajor: *value = architecture / 10; break;
    case kComputeCapabilityMinor: *value = architecture % 10; break;
    case kMaxSharedBytesOptIn: *value = 227 * 1024; break;
    default: *value = 0;
  }
  return 0;
}

Result cuCtxPushCurrent_v2() {
  ++contexts_pushed;
  return 0;
}

Result cuCtxPopCurrent_v2() { return contexts_pushed-- > 0 ? 0 : kInvalidContext; }

Result cuMemAlloc_v2(void** memory, size_t bytes) { return allocate(memory, bytes, true); }
Result cuMemHostAlloc(void** memory, size_t bytes) { return allocate(memory, bytes, false); }

Result cuMemFree_v2(void* memory) {
  const std::lock_guard lock(allocating);
  if (allocations.erase(reinterpret_cast<Pointer>(memory)) == 0) return kInvalidValue;
  std::free(memory);
  return 0;
}

Result cuMemFreeHost(void* memory) { return cuMemFree_v2(memory); }

Result cuMemHostGetDevicePointer_v2(Pointer* device, Pointer host) {
  *device = host;
  return 0;
}

Result cuPointerGetAttributes(unsigned count, const int* attributes, void** answers,
                              Pointer pointer) {
  const Allocation holder = holder_of(pointer);
  for (unsigned i = 0; i < count && holder.is_on_device; ++i) {
    if (attributes[i] == kPointerMemoryType) *static_cast<unsigned*>(answers[i]) = kDeviceMemory;
    if (attributes[i] == kPointerRangeStart) *static_cast<Pointer*>(answers[i]) = holder.start;
    if (attributes[i] == kPointerRangeSize) *static_cast<size_t*>(answers[i]) = holder.bytes;
  }
  return 0;
}

Result cuMemcpyHtoDAsync_v2(Pointer to, Pointer from, size_t bytes) {
  return copy(to, from, bytes, to);
}
Result cuMemcpyDtoHAsync_v2(Pointer to, Pointer from, size_t bytes) {
  return copy(to, from, bytes, from);
}
Result cuMemcpyDtoDAsync_v2(Pointer to, Pointer from, size_t bytes) {
  return bytes_from(from) < bytes ? kInvalidValue : copy(to, from, bytes, to);
}

Result cuModuleGetFunction(Function* function, Module /*module*/, const char* name) {
  *function = std::string(name).starts_with("ferry") ? kFerry : nullptr;
  return 0;
}

Result cuGraphCreate(Graph* graph) {
  ++graphs_made;
  *graph = new OpaqueGraph;
  return 0;
}

Result cuGraphDestroy(Graph graph) {
  delete graph;
  return 0;
}

Result cuGraphExecDestroy(Graph executable) { return cuGraphDestroy(executable); }

Result cuGraphExecKernelNodeSetParams(Graph graph, GraphNode node, const KernelNodeParams* launch) {
  if (computes()) graph->nodes.at(node->index) = node_of(node->index, *launch);
  return 0;
}

Result cuGraphAddKernelNode(GraphNode* node, Graph graph, const GraphNode* /*before*/,
                            size_t /*count*/, const KernelNodeParams* launch) {
  *node = &graph->nodes.emplace_back(OpaqueGraphNode{.index = graph->nodes.size()});
  return cuGraphExecKernelNodeSetParams(graph, *node, launch);
}

/// A loop's body is recorded in its graph, and runs once.
Result cuGraphAddNode(GraphNode* node, Graph graph, const GraphNode* before, size_t /*count*/,
                      WhileNodeParams* loop) {
  graph->body = graph;
  loop->body = &graph->body;
  *node = *before;
  return 0;
}

Result cuGraphInstantiateWithFlags(Graph* executable, Graph graph) {
  *executable = new OpaqueGraph(*graph);
  return 0;
}

Result cuGraphLaunch(Graph graph) {
  if (contexts_pushed == 0) return kInvalidContext;
  for (const auto& [index, input, output, ferried_end, flags] : graph->nodes) {
    if ((input | output) % 16 != 0) return kMisalignedAddress;
    if (ferried_end != 0) {
      if (bytes_from(output) < ferried_end - output) return kInvalidValue;
      ferry(graph->nodes[index]);
      continue;
    }
    const auto* x = reinterpret_cast<const float*>(input);
    const size_t count = std::min(bytes_from(input), bytes_from(output)) / sizeof(float);
    std::transform(x, x + count, reinterpret_cast<float*>(output),
                   [](float value) { return 2 * value + 1; });
  }
  return 0;
}

/// NVRTC asks any driver that it finds for private tables.
Result cuGetExportTable() { return kInvalidValue; }

SUCCEEDS(cuInit)
SUCCEEDS(cuGetErrorString)
SUCCEEDS(cuDeviceGet)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuModuleLoadData)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuTensorMapEncodeTiled)
SUCCEEDS(cuTensorMapEncodeIm2col)
SUCCEEDS(cuStreamCreate)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuGraphAddDependencies_v2)
SUCCEEDS(cuGraphConditionalHandleCreate)

}  // extern "C"
