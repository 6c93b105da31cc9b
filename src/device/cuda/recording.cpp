#include "device/cuda/recording.h"

#include "device/cleanups.h"
#include "device/staging.h"
#include "device/waiting.h"

namespace litejet::cuda {
namespace {

/// Up to here, writing across the bus from a kernel is quicker than starting a copy.
constexpr int64_t kMaxDirectOutputBytes = int64_t{256} * 1024;

class CudaRecording final : public Recording {
 public:
  CudaRecording(const Session& session, const Commands& commands, Programs programs)
      : session_(session), api_(session.api), programs_(std::move(programs)), staging_(commands) {
    api_.check(api_.cuStreamCreate(&stream_, kStreamNonBlocking), "create a stream");
    cleanups_.add([this] { api_.cuStreamDestroy_v2(stream_); });
    for (size_t i = 0; i < commands.blocks.size(); ++i) allocate(i, commands.blocks[i]);
    build_graph(commands);
    api_.check(api_.cuStreamSynchronize(stream_), "upload the weights");
  }

  ~CudaRecording() override {
    const CurrentContext current(api_, session_.context);
    cleanups_.run();
  }

  void run(std::span<const void* const> inputs, std::span<void* const> outputs, Wait wait) override {
    const CurrentContext current(api_, session_.context);
    staging_.copy_in(inputs);
    api_.check(api_.cuGraphLaunch(executable_, stream_), "launch the graph");
    Result status = kNotReady;
    wait_until(wait, [&] { return (status = api_.cuStreamQuery(stream_)) != kNotReady; });
    api_.check(status, "run the graph");
    staging_.copy_out(outputs);
  }

 private:
  void allocate(size_t index, const Block& block) {
    const auto bytes = static_cast<size_t>(block.bytes);
    Pointer& device = addresses_.emplace_back();
    void* host = nullptr;
    if (block.kind != Block::Kind::Private) {
      api_.check(api_.cuMemHostAlloc(&host, bytes, kHostAllocDeviceMap), "allocate pinned memory");
      cleanups_.add([this, host] { api_.cuMemFreeHost(host); });
      staging_.set_block(index, host);
    }
    if (block.kind == Block::Kind::WriteOnlyOutput && block.bytes <= kMaxDirectOutputBytes) {
      api_.check(api_.cuMemHostGetDevicePointer_v2(&device, host, 0), "map pinned memory");
      return;
    }
    api_.check(api_.cuMemAlloc_v2(&device, bytes), "allocate device memory");
    cleanups_.add([this, device] { api_.cuMemFree_v2(device); });
    if (!block.contents.view.empty()) {
      api_.check(api_.cuMemcpyHtoDAsync_v2(device, block.contents.view.data(), bytes, stream_), "upload the weights");
    }
    const CopySide on_host{.type = CopySide::Host, .host = host, .pitch = bytes, .height = 1};
    const CopySide on_device{.type = CopySide::Device, .device = device, .pitch = bytes, .height = 1};
    if (block.kind == Block::Kind::Input) {
      uploads_.push_back({on_host, on_device, bytes});
    } else if (host != nullptr) {
      downloads_.push_back({on_device, on_host, bytes});
    }
  }

  void build_graph(const Commands& commands) {
    Graph graph = nullptr;
    api_.check(api_.cuGraphCreate(&graph, 0), "create a graph");
    cleanups_.add([this, graph] { api_.cuGraphDestroy(graph); });
    GraphNode last = nullptr;
    const auto add_copy = [&](const Copy3d& copy) {
      GraphNode before = last;
      api_.check(api_.cuGraphAddMemcpyNode(&last, graph, &before, before != nullptr ? 1 : 0, &copy, session_.context), "record a copy");
    };
    for (const Copy3d& copy : uploads_) add_copy(copy);
    for (const Dispatch& dispatch : commands.dispatches) {
      const bool follows_kernel = &dispatch != commands.dispatches.data();
      last = add_kernel(graph, dispatch, last, follows_kernel && session_.overlaps_kernels);
    }
    for (const Copy3d& copy : downloads_) add_copy(copy);
    api_.check(api_.cuGraphInstantiateWithFlags(&executable_, graph, 0), "instantiate the graph");
    cleanups_.add([this] { api_.cuGraphExecDestroy(executable_); });
  }

  GraphNode add_kernel(Graph graph, const Dispatch& dispatch, GraphNode before, bool overlaps) const {
    std::vector<Pointer> pointers(dispatch.arguments.size());
    std::vector<void*> arguments(pointers.size());
    for (size_t i = 0; i < pointers.size(); ++i) {
      pointers[i] = addresses_[dispatch.arguments[i].block] + static_cast<Pointer>(dispatch.arguments[i].offset);
      arguments[i] = &pointers[i];
    }
    KernelNodeParams launch = static_cast<const CudaProgram&>(*programs_[dispatch.program]).launch();
    launch.grid[0] = static_cast<unsigned>(dispatch.groups);
    launch.arguments = arguments.data();
    GraphNode node = nullptr;
    api_.check(api_.cuGraphAddKernelNode(&node, graph, &before, before != nullptr && !overlaps ? 1 : 0, &launch), "record a kernel");
    if (overlaps) {
      const ProgrammaticEdge edge;
      api_.check(api_.add_edges(graph, &before, &node, &edge, 1), "order two kernels");
    }
    return node;
  }

  const Session& session_;
  const Api& api_;
  Programs programs_;
  Staging staging_;
  Stream stream_ = nullptr;
  GraphExec executable_ = nullptr;
  std::vector<Pointer> addresses_;
  std::vector<Copy3d> uploads_;
  std::vector<Copy3d> downloads_;
  Cleanups cleanups_;
};

}  // namespace

CudaProgram::CudaProgram(const Session& session, const Source& source, Bytes binary)
    : session_(session), binary_(std::move(binary)) {
  const Api& api = session.api;
  const CurrentContext current(api, session.context);
  api.check(api.cuModuleLoadData(&module_, binary_.data()), "load a kernel");
  Result result = api.cuModuleGetFunction(&launch_.function, module_, source.name.c_str());
  if (result == 0) {
    result = api.cuFuncSetAttribute(launch_.function, kFunctionMaxDynamicSharedBytes, source.shared_bytes);
  }
  if (result != 0) api.cuModuleUnload(module_);
  api.check(result, "prepare a kernel");
  launch_.block[0] = static_cast<unsigned>(source.threads);
  launch_.shared_bytes = static_cast<unsigned>(source.shared_bytes);
}

CudaProgram::~CudaProgram() {
  const CurrentContext current(session_.api, session_.context);
  session_.api.cuModuleUnload(module_);
}

std::unique_ptr<Recording> record(const Session& session, const Commands& commands, Programs programs) {
  const CurrentContext current(session.api, session.context);
  return std::make_unique<CudaRecording>(session, commands, std::move(programs));
}

}  // namespace litejet::cuda
