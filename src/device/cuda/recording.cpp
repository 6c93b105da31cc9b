#include "device/cuda/recording.h"

#include <algorithm>
#include <list>
#include <utility>

#include "base/bulk_copy.h"
#include "device/cuda/ferry.h"
#include "device/cuda/graph.h"
#include "device/replay.h"
#include "device/waiting.h"

namespace litejet::cuda {
namespace {

/// Sets of bound buffers that can take turns with no kernel's parameters being set.
constexpr size_t kGraphsKept = 4;
/// While it watches a flag, a thread asks the driver this often whether the run has failed.
constexpr std::chrono::microseconds kQueryInterval(200);

std::vector<Pointer> handles_of(const std::vector<Buffer>& blocks) {
  std::vector<Pointer> handles(blocks.size());
  std::ranges::transform(blocks, handles.begin(), &Buffer::handle);
  return handles;
}

class CudaRecording final : public Replayer {
 public:
  CudaRecording(const Session& session, const Commands& commands, Programs programs)
      : session_(session),
        api_(session.api),
        programs_(std::move(programs)),
        dispatches_(commands.dispatches),
        has_loops_(std::ranges::any_of(dispatches_, &Dispatch::is_loop)),
        addresses_(handles_of(commands.blocks)),
        uploads_(session, Heading::ToDevice, commands, programs_, addresses_),
        downloads_(session, Heading::ToHost, commands, programs_, addresses_),
        copies_in_(commands.copies_in),
        copies_out_(commands.copies_out) {
    // A default stream waits for the caller's work on the legacy one, which may fill its buffers.
    api_.check(api_.cuStreamCreate(&stream_,
                                   commands.bound_blocks > 0 ? kStreamDefault : kStreamNonBlocking),
               "create a stream");
    cleanups_.add([this] { api_.cuStreamDestroy_v2(stream_); });
    if (commands.alarm) {
      const HostBlock block(api_, kAlarmBytes, cleanups_);
      alarm_ = new (block.memory) int32_t(0);
      addresses_[*commands.alarm] = block.address;
    }
    if (has_loops_ && !session.has_loops_in_graphs) {
      kernels_ = kernels_of(dispatches_);
      first_byte_ = HostBlock(api_, 1, cleanups_).memory;
      return;
    }
    if (has_loops_) programs_.push_back(load_steering(session));
    choose_graph();
  }

  ~CudaRecording() override {
    const CurrentContext current(api_, session_.context, std::nothrow);
    graphs_.clear();
    uploads_.release();
    downloads_.release();
    cleanups_.run();
  }

  bool run(const Call& call) override {
    const CurrentContext current(api_, session_.context);
    try {
      std::ranges::transform(call.bound, addresses_.begin(), &Buffer::handle);
      submit(call);
      return collect(call);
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
      graphs_.emplace_front(session_,
                            Journey{uploads_.dispatches(), dispatches_, downloads_.dispatches()},
                            programs_, addresses_);
    } else {
      graphs_.back().move_to(addresses_);
      graphs_.splice(graphs_.begin(), graphs_, std::prev(graphs_.end()));
    }
  }

  void launch(size_t kernel) override { launch(*kernels_[kernel]); }

  void launch(const Dispatch& kernel) {
    const Launch one(kernel, programs_, addresses_);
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
    return std::to_integer<uint8_t>(*first_byte_);
  }

  void submit(const Call& call) {
    if (kernels_.empty()) choose_graph();
    uploads_.reset();
    downloads_.reset();
    SharedCopy filling(uploads_.pieces(), [&](size_t piece) {
      uploads_.staging().copy_from(call.inputs, piece);
      uploads_.mark_filled(piece);
    });
    // Under a profiler, a launch returns only when its kernels have ended.
    if (!filling.has_helpers()) filling.finish();
    start_copies(copies_in_);
    if (kernels_.empty()) {
      graphs_.front().launch(stream_);
    } else {
      for (const Dispatch& upload : uploads_.dispatches()) launch(upload);
      replay(dispatches_, call);
      for (const Dispatch& download : downloads_.dispatches()) launch(download);
    }
    start_copies(copies_out_);
  }

  /// Waits for the run, and copies its results out unless it raised the alarm.
  bool collect(const Call& call) {
    const bool is_ferried = !downloads_.dispatches().empty();
    std::atomic<Result> status = kNotReady;
    if (is_ferried) {
      await_piece(0, call.wait, status);
      if (status != kNotReady) api_.check(status, "run the graph");
    } else {
      finish(call.wait);
    }
    const bool is_sound = alarm_ == nullptr || std::exchange(*alarm_, 0) == 0;
    SharedCopy(is_sound ? downloads_.pieces() : 0, [&](size_t piece) {
      await_piece(piece, Wait::Auto, status);
      downloads_.staging().copy_to(call.outputs, piece);
    }).finish();
    if (status != kNotReady) api_.check(status, "run the graph");
    if (is_ferried) finish(call.wait);
    return is_sound;
  }

  /// Also returns once the run has ended, which it then notes in `status`. Any thread may call it.
  void await_piece(size_t piece, Wait wait, std::atomic<Result>& status) const {
    using std::chrono::steady_clock;
    steady_clock::time_point next_query = steady_clock::now() + kQueryInterval;
    wait_until(wait, [&] {
      if (downloads_.is_filled(piece) || status != kNotReady) return true;
      if (steady_clock::now() < next_query) return false;
      next_query = steady_clock::now() + kQueryInterval;
      const CurrentContext current(api_, session_.context, std::nothrow);
      Result expected = kNotReady;
      status.compare_exchange_strong(expected, api_.cuStreamQuery(stream_));
      return status != kNotReady;
    });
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

  const Session& session_;
  const Api& api_;
  Programs programs_;
  std::vector<Dispatch> dispatches_;
  bool has_loops_;
  std::vector<Pointer> addresses_;
  Ferry uploads_;
  Ferry downloads_;
  std::vector<Copy> copies_in_;
  std::vector<Copy> copies_out_;
  Stream stream_ = nullptr;
  std::list<KernelGraph> graphs_;         ///< The most recently used first
  std::vector<const Dispatch*> kernels_;  ///< Only where the host runs the loops
  std::byte* first_byte_ = nullptr;
  LastWait last_wait_;
  int32_t* alarm_ = nullptr;
  Cleanups cleanups_;
};

}  // namespace

std::unique_ptr<Recording> record(const Session& session, const Commands& commands,
                                  Programs programs) {
  const CurrentContext current(session.api, session.context);
  return std::make_unique<CudaRecording>(session, commands, std::move(programs));
}

}  // namespace litejet::cuda
