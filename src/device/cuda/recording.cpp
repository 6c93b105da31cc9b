#include "device/cuda/recording.h"

#include "device/cleanups.h"
#include "device/dependencies.h"
#include "device/staging.h"
#include "device/waiting.h"

namespace litejet::cuda {
namespace {

/// Up to here, writing across the bus from a kernel is quicker than starting a copy.
constexpr int64_t kMaxDirectOutputBytes = int64_t{256} * 1024;

class CudaRecording final : public Recording {
 public:
  CudaRecording(const Session& session, const Commands& commands, Programs programs)
      : session_(session),
        api_(session.api),
        programs_(std::move(programs)),
        inputs_(commands.inputs, commands.uploads),
        outputs_(commands.outputs, commands.downloads) {
    api_.check(api_.cuStreamCreate(&stream_, kStreamNonBlocking), "create a stream");
    cleanups_.add([this] { api_.cuStreamDestroy_v2(stream_); });
    for (const Block& block : commands.blocks)
      addresses_.push_back(is_direct(block) ? 0 : allocate(block));
    stage_transfers(commands);
    build_graph(commands);
    api_.check(api_.cuStreamSynchronize(stream_), "upload the weights");
  }

  ~CudaRecording() override {
    const CurrentContext current(api_, session_.context);
    cleanups_.run();
  }

  void run(std::span<const void* const> inputs, std::span<void* const> outputs,
           Wait wait) override {
    const CurrentContext current(api_, session_.context);
    inputs_.copy_from(inputs);
    api_.check(api_.cuGraphLaunch(executable_, stream_), "launch the graph");
    Result status = kNotReady;
    wait_until(wait, [&] { return (status = api_.cuStreamQuery(stream_)) != kNotReady; });
    api_.check(status, "run the graph");
    outputs_.copy_to(outputs);
  }

 private:
  static bool is_direct(const Block& block) {
    return block.is_write_only && block.bytes <= kMaxDirectOutputBytes;
  }

  Pointer address_of(const Region& region) const {
    return addresses_[region.block] + static_cast<Pointer>(region.offset);
  }

  Pointer allocate(const Block& block) {
    const auto bytes = static_cast<size_t>(block.bytes);
    Pointer device = 0;
    api_.check(api_.cuMemAlloc_v2(&device, bytes), "allocate device memory");
    cleanups_.add([this, device] { api_.cuMemFree_v2(device); });
    if (!block.contents.view.empty()) {
      api_.check(api_.cuMemcpyHtoDAsync_v2(device, block.contents.view.data(), bytes, stream_),
                 "upload the weights");
    }
    return device;
  }

  /// A copy from new pinned memory to `region`.
  Copy3d stage(const Region& region, Staging& staging, size_t transfer) {
    const auto bytes = static_cast<size_t>(region.bytes);
    void* host = nullptr;
    api_.check(api_.cuMemHostAlloc(&host, bytes, kHostAllocDeviceMap), "allocate pinned memory");
    cleanups_.add([this, host] { api_.cuMemFreeHost(host); });
    staging.set_memory(transfer, host);
    return {{.type = CopySide::Host, .host = host, .pitch = bytes, .height = 1},
            {.type = CopySide::Device, .device = address_of(region), .pitch = bytes, .height = 1},
            bytes};
  }

  void stage_transfers(const Commands& commands) {
    for (const Region& region : commands.uploads)
      uploads_.push_back(stage(region, inputs_, uploads_.size()));
    for (size_t i = 0; i < commands.downloads.size(); ++i) {
      const Region& region = commands.downloads[i];
      const auto [host, device, bytes, height, depth] = stage(region, outputs_, i);
      if (is_direct(commands.blocks[region.block])) {
        api_.check(api_.cuMemHostGetDevicePointer_v2(&addresses_[region.block], host.host, 0),
                   "map pinned memory");
      } else {
        downloads_.push_back({device, host, bytes});
      }
    }
  }

  using Nodes = std::vector<GraphNode>;

  void build_graph(const Commands& commands) {
    api_.check(api_.cuGraphCreate(&graph_, 0), "create a graph");
    cleanups_.add([this] { api_.cuGraphDestroy(graph_); });
    const Nodes uploaded = add_copies(uploads_, {});
    const auto dependencies = find_dependencies(commands.dispatches);
    Nodes kernels;
    std::vector<bool> is_awaited(dependencies.size());
    for (size_t i = 0; i < dependencies.size(); ++i) {
      Nodes before;
      for (const size_t earlier : dependencies[i]) {
        before.push_back(kernels[earlier]);
        is_awaited[earlier] = true;
      }
      const bool overlaps = session_.overlaps_kernels && !before.empty();
      kernels.push_back(
          add_kernel(commands.dispatches[i], before.empty() ? uploaded : before, overlaps));
    }
    Nodes last;
    for (size_t i = 0; i < kernels.size(); ++i) {
      if (!is_awaited[i]) last.push_back(kernels[i]);
    }
    add_copies(downloads_, last);
    api_.check(api_.cuGraphInstantiateWithFlags(&executable_, graph_, 0), "instantiate the graph");
    cleanups_.add([this] { api_.cuGraphExecDestroy(executable_); });
  }

  Nodes add_copies(const std::vector<Copy3d>& copies, const Nodes& before) const {
    Nodes nodes(copies.size());
    for (size_t i = 0; i < copies.size(); ++i) {
      api_.check(api_.cuGraphAddMemcpyNode(&nodes[i], graph_, before.data(), before.size(),
                                           &copies[i], session_.context),
                 "record a copy");
    }
    return nodes;
  }

  GraphNode add_kernel(const Dispatch& dispatch, const Nodes& before, bool overlaps) const {
    std::vector<Pointer> pointers(dispatch.arguments.size());
    std::vector<void*> arguments(pointers.size());
    for (size_t i = 0; i < pointers.size(); ++i) {
      pointers[i] = address_of(dispatch.arguments[i]);
      arguments[i] = &pointers[i];
    }
    KernelNodeParams launch =
        static_cast<const CudaProgram&>(*programs_[dispatch.program]).launch();
    launch.grid[0] = static_cast<unsigned>(dispatch.groups);
    launch.arguments = arguments.data();
    GraphNode node = nullptr;
    api_.check(api_.cuGraphAddKernelNode(&node, graph_, before.data(), overlaps ? 0 : before.size(),
                                         &launch),
               "record a kernel");
    for (size_t i = 0; overlaps && i < before.size(); ++i) {
      const ProgrammaticEdge edge;
      api_.check(api_.add_edges(graph_, &before[i], &node, &edge, 1), "order two kernels");
    }
    return node;
  }

  const Session& session_;
  const Api& api_;
  Programs programs_;
  Staging inputs_;
  Staging outputs_;
  Stream stream_ = nullptr;
  Graph graph_ = nullptr;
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
    result = api.cuFuncSetAttribute(launch_.function, kFunctionMaxDynamicSharedBytes,
                                    source.shared_bytes);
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

std::unique_ptr<Recording> record(const Session& session, const Commands& commands,
                                  Programs programs) {
  const CurrentContext current(session.api, session.context);
  return std::make_unique<CudaRecording>(session, commands, std::move(programs));
}

}  // namespace litejet::cuda
