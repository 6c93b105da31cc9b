#include "device/cuda/recording.h"

#include <algorithm>
#include <utility>

#include "device/cleanups.h"
#include "device/dependencies.h"
#include "device/staging.h"
#include "device/waiting.h"

namespace litejet::cuda {
namespace {

/// Up to here, writing across the bus from a kernel is quicker than starting a copy.
constexpr int64_t kMaxDirectOutputBytes = int64_t{256} * 1024;
static_assert(kMaxDirectOutputBytes <= kLeastPieceBytes);
/// An upload starts cheaply and is not waited for, so its pieces can be small.
constexpr int64_t kLeastUploadPiece = int64_t{256} * 1024;

class CudaRecording final : public Recording {
 public:
  CudaRecording(const Session& session, const Commands& commands, Programs programs)
      : session_(session),
        api_(session.api),
        programs_(std::move(programs)),
        inputs_(commands.inputs, in_pieces(commands.uploads, kLeastUploadPiece)),
        outputs_(commands.outputs, in_pieces(commands.downloads, kLeastPieceBytes)),
        copies_in_(commands.copies_in),
        copies_out_(commands.copies_out) {
    // A default stream waits for the caller's work on the legacy one, which may fill its buffers.
    api_.check(
        api_.cuStreamCreate(&stream_, commands.is_bound() ? kStreamDefault : kStreamNonBlocking),
        "create a stream");
    cleanups_.add([this] { api_.cuStreamDestroy_v2(stream_); });
    for (const Block& block : commands.blocks)
      addresses_.push_back(is_direct(block) || block.borrowed != 0 ? block.borrowed
                                                                   : allocate(block));
    stage_transfers(commands);
    build_graph(commands);
    api_.check(api_.cuStreamSynchronize(stream_), "upload the weights");
  }

  ~CudaRecording() override {
    const CurrentContext current(api_, session_.context, std::nothrow);
    cleanups_.run();
  }

  bool run(std::span<const void* const> inputs, std::span<void* const> outputs,
           Wait wait) override {
    const CurrentContext current(api_, session_.context);
    try {
      submit(inputs);
      return outputs_.download(
          outputs, [&](size_t i) { start_download(i); },
          [&] {
            finish(wait);
            return alarm_ == nullptr || std::exchange(*alarm_, 0) == 0;
          });
    } catch (...) {
      api_.cuStreamSynchronize(stream_);
      throw;
    }
  }

  uint64_t lend(size_t block) const override { return addresses_[block]; }

  void borrow(size_t block, uint64_t handle) override {
    const CurrentContext current(api_, session_.context);
    addresses_[block] = handle;
    for (const auto& [node, dispatch] : bound_kernels_) {
      if (std::ranges::count(dispatch.arguments, block, &Region::block) == 0) continue;
      const Launch launch(*this, dispatch);
      api_.check(api_.cuGraphExecKernelNodeSetParams(executable_, node, &launch.parameters),
                 "bind a buffer");
    }
  }

 private:
  /// A kernel's parameters, and the values that they point to.
  struct Launch {
    Launch(const CudaRecording& recording, const Dispatch& dispatch)
        : parameters(
              static_cast<const CudaProgram&>(*recording.programs_[dispatch.program]).launch()) {
      for (const Region& argument : dispatch.arguments)
        pointers.push_back(recording.address_of(argument));
      for (Pointer& pointer : pointers) arguments.push_back(&pointer);
      parameters.grid[0] = static_cast<unsigned>(dispatch.groups);
      parameters.arguments = arguments.data();
    }

    KernelNodeParams parameters;
    std::vector<Pointer> pointers;
    std::vector<void*> arguments;
  };

  void submit(std::span<const void* const> inputs) {
    inputs_.upload(inputs, [&](size_t i) {
      const Region& region = inputs_.transfers()[i];
      api_.check(api_.cuMemcpyHtoDAsync_v2(address_of(region), inputs_.memory(i),
                                           static_cast<size_t>(region.bytes), stream_),
                 "copy an input");
    });
    start_copies(copies_in_);
    api_.check(api_.cuGraphLaunch(executable_, stream_), "launch the graph");
    start_copies(copies_out_);
  }

  void start_copies(const std::vector<Copy>& copies) const {
    for (const auto& [from, to] : copies) {
      api_.check(api_.cuMemcpyDtoDAsync_v2(address_of(to), address_of(from),
                                           static_cast<size_t>(from.bytes), stream_),
                 "copy a bound buffer");
    }
  }

  static bool is_direct(const Block& block) {
    return block.is_write_only && block.bytes <= kMaxDirectOutputBytes;
  }

  Pointer address_of(const Region& region) const {
    return addresses_[region.block] + static_cast<Pointer>(region.offset);
  }

  void start_download(size_t transfer) const {
    if (is_direct_[transfer]) return;
    const Region& region = outputs_.transfers()[transfer];
    api_.check(api_.cuMemcpyDtoHAsync_v2(outputs_.memory(transfer), address_of(region),
                                         static_cast<size_t>(region.bytes), stream_),
               "copy an output");
  }

  void finish(Wait wait) const {
    Result status = kNotReady;
    // Threads that poll together would contend for the driver's locks with those that launch.
    if (session_.waiting_threads++ > 0 && wait == Wait::Spin) {
      status = api_.cuStreamSynchronize(stream_);
    } else {
      wait_until(wait, [&] { return (status = api_.cuStreamQuery(stream_)) != kNotReady; });
    }
    --session_.waiting_threads;
    api_.check(status, "run the graph");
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

  void* pinned_memory(int64_t bytes) {
    void* host = nullptr;
    api_.check(api_.cuMemHostAlloc(&host, static_cast<size_t>(bytes), kHostAllocDeviceMap),
               "allocate pinned memory");
    cleanups_.add([this, host] { api_.cuMemFreeHost(host); });
    return host;
  }

  void pin_memory_for(Staging& staging) {
    for (size_t i = 0; i < staging.transfers().size(); ++i)
      staging.set_memory(i, pinned_memory(staging.transfers()[i].bytes));
  }

  void put_in_host_memory(size_t block, void* host) {
    api_.check(api_.cuMemHostGetDevicePointer_v2(&addresses_[block], host, 0), "map pinned memory");
  }

  void stage_transfers(const Commands& commands) {
    pin_memory_for(inputs_);
    pin_memory_for(outputs_);
    for (size_t i = 0; i < outputs_.transfers().size(); ++i) {
      const size_t block = outputs_.transfers()[i].block;
      is_direct_.push_back(is_direct(commands.blocks[block]));
      if (is_direct_.back()) put_in_host_memory(block, outputs_.memory(i));
    }
    if (!commands.alarm) return;
    alarm_ = new (pinned_memory(kAlarmBytes)) int32_t(0);
    put_in_host_memory(*commands.alarm, alarm_);
  }

  using Nodes = std::vector<GraphNode>;

  void build_graph(const Commands& commands) {
    api_.check(api_.cuGraphCreate(&graph_, 0), "create a graph");
    cleanups_.add([this] { api_.cuGraphDestroy(graph_); });
    const auto dependencies = find_dependencies(commands.dispatches);
    Nodes kernels;
    for (size_t i = 0; i < dependencies.size(); ++i) {
      Nodes before;
      for (const size_t earlier : dependencies[i]) before.push_back(kernels[earlier]);
      kernels.push_back(add_kernel(commands.dispatches[i], before));
      if (commands.is_bound()) bound_kernels_.emplace_back(kernels.back(), commands.dispatches[i]);
    }
    api_.check(api_.cuGraphInstantiateWithFlags(&executable_, graph_, 0), "instantiate the graph");
    cleanups_.add([this] { api_.cuGraphExecDestroy(executable_); });
  }

  GraphNode add_kernel(const Dispatch& dispatch, const Nodes& before) const {
    const bool overlaps = session_.overlaps_kernels;
    const Launch launch(*this, dispatch);
    GraphNode node = nullptr;
    api_.check(api_.cuGraphAddKernelNode(&node, graph_, before.data(), overlaps ? 0 : before.size(),
                                         &launch.parameters),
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
  std::vector<Copy> copies_in_;
  std::vector<Copy> copies_out_;
  Stream stream_ = nullptr;
  Graph graph_ = nullptr;
  GraphExec executable_ = nullptr;
  std::vector<Pointer> addresses_;
  int32_t* alarm_ = nullptr;
  std::vector<bool> is_direct_;  ///< Of each download
  std::vector<std::pair<GraphNode, Dispatch>> bound_kernels_;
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
  const CurrentContext current(session_.api, session_.context, std::nothrow);
  session_.api.cuModuleUnload(module_);
}

std::unique_ptr<Recording> record(const Session& session, const Commands& commands,
                                  Programs programs) {
  const CurrentContext current(session.api, session.context);
  return std::make_unique<CudaRecording>(session, commands, std::move(programs));
}

}  // namespace litejet::cuda
