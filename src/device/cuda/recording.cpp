#include "device/cuda/recording.h"

#include <algorithm>
#include <list>
#include <utility>

#include "device/cleanups.h"
#include "device/cuda/graph.h"
#include "device/replay.h"
#include "device/staging.h"
#include "device/waiting.h"

namespace litejet::cuda {
namespace {

/// An upload starts cheaply and is not waited for, so its pieces can be small.
constexpr int64_t kLeastUploadPiece = int64_t{256} * 1024;
/// Sets of bound buffers that can take turns with no kernel's parameters being set.
constexpr size_t kGraphsKept = 4;

class CudaRecording final : public Replayer {
 public:
  CudaRecording(const Session& session, const Commands& commands, Programs programs)
      : session_(session),
        api_(session.api),
        programs_(std::move(programs)),
        dispatches_(commands.dispatches),
        has_loops_(std::ranges::any_of(dispatches_, &Dispatch::is_loop)),
        inputs_(commands.inputs, in_pieces(commands.uploads, kLeastUploadPiece)),
        outputs_(commands.outputs, in_pieces(commands.downloads, kLeastPieceBytes)),
        copies_in_(commands.copies_in),
        copies_out_(commands.copies_out) {
    // A default stream waits for the caller's work on the legacy one, which may fill its buffers.
    api_.check(api_.cuStreamCreate(&stream_,
                                   commands.bound_blocks > 0 ? kStreamDefault : kStreamNonBlocking),
               "create a stream");
    cleanups_.add([this] { api_.cuStreamDestroy_v2(stream_); });
    for (const Buffer& block : commands.blocks) addresses_.push_back(block.handle);
    stage_transfers(commands);
    if (has_loops_ && !session.has_loops_in_graphs) {
      kernels_ = kernels_of(dispatches_);
      first_byte_ = static_cast<uint8_t*>(pinned_memory(1));
      return;
    }
    if (has_loops_) programs_.push_back(load_steering(session));
    choose_graph();
  }

  ~CudaRecording() override {
    const CurrentContext current(api_, session_.context, std::nothrow);
    graphs_.clear();
    cleanups_.run();
  }

  bool run(const Call& call) override {
    const CurrentContext current(api_, session_.context);
    try {
      std::ranges::transform(call.bound, addresses_.begin(), &Buffer::handle);
      submit(call);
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
  /// Puts first a graph for the current addresses: one that has them, a new one, or the oldest.
  void choose_graph() {
    auto chosen = std::ranges::find(graphs_, addresses_, &KernelGraph::addresses);
    if (chosen != graphs_.end()) {
      graphs_.splice(graphs_.begin(), graphs_, chosen);
    } else if (graphs_.size() < kGraphsKept || has_loops_) {
      if (graphs_.size() == kGraphsKept) graphs_.pop_back();
      graphs_.emplace_front(session_, dispatches_, programs_, addresses_);
    } else {
      graphs_.back().move_to(addresses_);
      graphs_.splice(graphs_.begin(), graphs_, std::prev(graphs_.end()));
    }
  }

  void launch(size_t kernel) override {
    const Launch one(*kernels_[kernel], programs_, addresses_);
    const KernelNodeParams& given = one.parameters;
    api_.check(api_.cuLaunchKernel(given.function, given.grid[0], 1, 1, given.block[0], 1, 1,
                                   given.shared_bytes, stream_, given.arguments, nullptr),
               "launch a kernel");
  }

  /// Its kernels start as they are launched, and the GPU preempts them.
  void end_piece() override {}

  uint8_t read_first_byte(const Region& region, Wait wait) override {
    api_.check(api_.cuMemcpyDtoHAsync_v2(first_byte_, address_of(region), 1, stream_),
               "follow a loop");
    finish(wait);
    return *first_byte_;
  }

  void submit(const Call& call) {
    if (kernels_.empty()) choose_graph();
    inputs_.upload(call.inputs, [&](size_t i) {
      const Region& region = inputs_.transfers()[i];
      api_.check(api_.cuMemcpyHtoDAsync_v2(address_of(region), inputs_.memory(i),
                                           static_cast<size_t>(region.bytes), stream_),
                 "copy an input");
    });
    start_copies(copies_in_);
    if (kernels_.empty()) {
      graphs_.front().launch(stream_);
    } else {
      replay(dispatches_, call);
    }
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

  void finish(Wait wait) {
    const LastWait::Timer timer(last_wait_);
    Result status = kNotReady;
    // Threads that poll together would contend for the driver's locks with those that launch.
    if (session_.waiting_threads++ > 0 && last_wait_.allows_spinning(wait)) {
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

  const Session& session_;
  const Api& api_;
  Programs programs_;
  std::vector<Dispatch> dispatches_;
  bool has_loops_;
  Staging inputs_;
  Staging outputs_;
  std::vector<Copy> copies_in_;
  std::vector<Copy> copies_out_;
  Stream stream_ = nullptr;
  std::list<KernelGraph> graphs_;         ///< The most recently used first
  std::vector<const Dispatch*> kernels_;  ///< Only where the host runs the loops
  uint8_t* first_byte_ = nullptr;
  std::vector<Pointer> addresses_;
  LastWait last_wait_;
  int32_t* alarm_ = nullptr;
  std::vector<bool> is_direct_;  ///< Of each download
  Cleanups cleanups_;
};

}  // namespace

std::unique_ptr<Recording> record(const Session& session, const Commands& commands,
                                  Programs programs) {
  const CurrentContext current(session.api, session.context);
  return std::make_unique<CudaRecording>(session, commands, std::move(programs));
}

}  // namespace litejet::cuda
