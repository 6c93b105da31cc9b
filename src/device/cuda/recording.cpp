#include "device/cuda/recording.h"

#include <algorithm>
#include <utility>

#include "device/cleanups.h"
#include "device/dependencies.h"
#include "device/staging.h"
#include "device/waiting.h"

namespace litejet::cuda {
namespace {

/// An upload starts cheaply and is not waited for, so its pieces can be small.
constexpr int64_t kLeastUploadPiece = int64_t{256} * 1024;
/// Sets of bound buffers that can take turns with no kernel's parameters being set.
constexpr size_t kInstancesKept = 4;

class CudaRecording final : public Recording {
 public:
  CudaRecording(const Session& session, const Commands& commands, Programs programs)
      : session_(session),
        api_(session.api),
        programs_(std::move(programs)),
        inputs_(commands.inputs, in_pieces(commands.uploads, kLeastUploadPiece)),
        outputs_(commands.outputs, in_pieces(commands.downloads, kLeastPieceBytes)),
        copies_in_(commands.copies_in),
        copies_out_(commands.copies_out),
        bound_blocks_(commands.bound_blocks) {
    // A default stream waits for the caller's work on the legacy one, which may fill its buffers.
    api_.check(
        api_.cuStreamCreate(&stream_, bound_blocks_ > 0 ? kStreamDefault : kStreamNonBlocking),
        "create a stream");
    cleanups_.add([this] { api_.cuStreamDestroy_v2(stream_); });
    for (const Buffer& block : commands.blocks) addresses_.push_back(block.handle);
    stage_transfers(commands);
    build_graph(commands);
  }

  ~CudaRecording() override {
    const CurrentContext current(api_, session_.context, std::nothrow);
    cleanups_.run();
  }

  bool run(const Call& call) override {
    const CurrentContext current(api_, session_.context);
    try {
      choose_instance(call.bound);
      submit(call.inputs);
      return outputs_.download(
          call.outputs, [&](size_t i) { start_download(i); },
          [&] {
            finish(call.wait);
            return alarm_ == nullptr || std::exchange(*alarm_, 0) == 0;
          });
    } catch (...) {
      api_.cuStreamSynchronize(stream_);
      throw;
    }
  }

 private:
  /// The graph, ready to launch on one set of bound buffers.
  struct Instance {
    GraphExec executable = nullptr;
    std::vector<Pointer> bound;  ///< Zeros where its kernels' parameters are not known
  };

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

  std::span<const Pointer> bound_addresses() const { return {addresses_.data(), bound_blocks_}; }

  void add_instance(std::vector<Pointer> bound) {
    GraphExec executable = nullptr;
    api_.check(api_.cuGraphInstantiateWithFlags(&executable, graph_, 0), "instantiate the graph");
    cleanups_.add([this, executable] { api_.cuGraphExecDestroy(executable); });
    instances_.push_back({executable, std::move(bound)});
  }

  /// Puts first an instance for these buffers: one that has them, a new one, or else the oldest.
  void choose_instance(std::span<const Buffer> bound) {
    std::ranges::transform(bound, addresses_.begin(), &Buffer::handle);
    auto chosen = std::ranges::find_if(instances_, [&](const Instance& instance) {
      return std::ranges::equal(instance.bound, bound_addresses());
    });
    if (chosen == instances_.end()) {
      if (instances_.size() < kInstancesKept) add_instance(std::vector<Pointer>(bound_blocks_));
      chosen = std::prev(instances_.end());
      set_parameters(*chosen);
    }
    std::rotate(instances_.begin(), chosen, std::next(chosen));
  }

  void set_parameters(Instance& instance) {
    for (size_t i = 0; i < bound_blocks_; ++i) {
      if (instance.bound[i] != addresses_[i]) instance.bound[i] = 0;
    }
    const auto has_moved = [&](const Region& argument) {
      return argument.block < bound_blocks_ && instance.bound[argument.block] == 0;
    };
    for (const auto& [node, dispatch] : bound_kernels_) {
      if (std::ranges::none_of(dispatch.arguments, has_moved)) continue;
      const Launch launch(*this, dispatch);
      api_.check(api_.cuGraphExecKernelNodeSetParams(instance.executable, node, &launch.parameters),
                 "bind a buffer");
    }
    std::ranges::copy(bound_addresses(), instance.bound.begin());
  }

  void submit(std::span<const void* const> inputs) {
    inputs_.upload(inputs, [&](size_t i) {
      const Region& region = inputs_.transfers()[i];
      api_.check(api_.cuMemcpyHtoDAsync_v2(address_of(region), inputs_.memory(i),
                                           static_cast<size_t>(region.bytes), stream_),
                 "copy an input");
    });
    start_copies(copies_in_);
    api_.check(api_.cuGraphLaunch(instances_.front().executable, stream_), "launch the graph");
    start_copies(copies_out_);
  }

  void start_copies(const std::vector<Copy>& copies) const {
    for (const auto& [from, to] : copies) {
      api_.check(api_.cuMemcpyDtoDAsync_v2(address_of(to), address_of(from),
                                           static_cast<size_t>(from.bytes), stream_),
                 "copy a bound buffer");
    }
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
      is_direct_.push_back(commands.blocks[block].handle == 0);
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
      if (bound_blocks_ > 0) bound_kernels_.emplace_back(kernels.back(), commands.dispatches[i]);
    }
    add_instance({bound_addresses().begin(), bound_addresses().end()});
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
  size_t bound_blocks_;
  Stream stream_ = nullptr;
  Graph graph_ = nullptr;
  std::vector<Instance> instances_;  ///< The most recently used first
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
