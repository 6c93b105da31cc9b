#include "device/opencl/recording.h"

#include <algorithm>
#include <utility>

#include "device/cleanups.h"
#include "device/replay.h"
#include "device/staging.h"
#include "device/waiting.h"

namespace litejet::opencl {
namespace {

/// Kernels take their offsets in these units.
constexpr int64_t kOffsetBytes = 16;

class ClRecording final : public Replayer {
 public:
  ClRecording(const Session& session, const Commands& commands, Programs programs)
      : session_(session),
        api_(session.api),
        programs_(std::move(programs)),
        dispatches_(commands.dispatches),
        inputs_(commands.inputs, in_pieces(commands.uploads)),
        outputs_(commands.outputs, in_pieces(commands.downloads)),
        copies_in_(commands.copies_in),
        copies_out_(commands.copies_out),
        needs_marker_(commands.bound_blocks > 0 && commands.downloads.empty()),
        blocks_(commands.blocks),
        uses_(commands.bound_blocks) {
    cl_int status = CL_SUCCESS;
    queue_ = api_.clCreateCommandQueue(session.context, session.device, 0, &status);
    check(status, "create a queue");
    cleanups_.add([this] { api_.clReleaseCommandQueue(queue_); });
    pin_memory_for(inputs_);
    pin_memory_for(outputs_);
    for (const Dispatch* kernel : kernels_of(dispatches_)) add_launch(*kernel);
    if (std::ranges::any_of(dispatches_, &Dispatch::is_loop))
      first_byte_ = static_cast<uint8_t*>(pinned_memory(1));
    if (!commands.alarm) return;
    alarm_ = memory_of(*commands.alarm);
    alarm_copy_ = static_cast<int32_t*>(pinned_memory(kAlarmBytes));
    clear_alarm();
  }

  bool run(const Call& call) override {
    try {
      bind(call.bound);
      submit(call);
      return outputs_.download(
          call.outputs, [&](size_t i) { start_download(i); },
          [&] {
            finish(call.wait);
            const bool is_quiet = alarm_ == nullptr || *alarm_copy_ == 0;
            if (!is_quiet) clear_alarm();
            return is_quiet;
          });
    } catch (...) {
      api_.clFinish(queue_);
      if (done_ != nullptr) api_.clReleaseEvent(std::exchange(done_, nullptr));
      throw;
    }
  }

 private:
  struct Launch {
    cl_kernel kernel;
    size_t threads;
    size_t group_threads;
  };

  /// An argument of a kernel.
  struct Use {
    cl_kernel kernel;
    cl_uint position;
  };

  cl_mem memory_of(size_t block) const { return reinterpret_cast<cl_mem>(blocks_[block].handle); }

  void set_argument(const Use& use, const Buffer& buffer) const {
    auto* const memory = reinterpret_cast<cl_mem>(buffer.handle);
    check(api_.clSetKernelArg(use.kernel, use.position, sizeof(cl_mem),
                              static_cast<const void*>(&memory)),
          "bind a buffer");
  }

  void bind(std::span<const Buffer> bound) {
    for (size_t i = 0; i < bound.size(); ++i) {
      if (blocks_[i].serial == bound[i].serial) continue;
      // If one fails, the next call sets them all, whichever buffer it brings.
      blocks_[i] = {};
      for (const Use& use : uses_[i]) set_argument(use, bound[i]);
      blocks_[i] = bound[i];
    }
  }

  void launch(size_t kernel) override {
    const Launch& one = launches_[kernel];
    check(api_.clEnqueueNDRangeKernel(queue_, one.kernel, 1, nullptr, &one.threads,
                                      &one.group_threads, 0, nullptr, nullptr),
          "launch a kernel");
  }

  void end_piece() override { check(api_.clFlush(queue_), "launch a kernel"); }

  uint8_t read_first_byte(const Region& region, Wait wait) override {
    check(api_.clEnqueueReadBuffer(queue_, memory_of(region.block), CL_FALSE,
                                   static_cast<size_t>(region.offset), 1, first_byte_, 0, nullptr,
                                   &done_),
          "follow a loop");
    finish(wait);
    return *first_byte_;
  }

  void submit(const Call& call) {
    inputs_.upload(call.inputs, [&](size_t i) {
      const auto& [block, offset, bytes] = inputs_.transfers()[i];
      check(api_.clEnqueueWriteBuffer(queue_, memory_of(block), CL_FALSE,
                                      static_cast<size_t>(offset), static_cast<size_t>(bytes),
                                      inputs_.memory(i), 0, nullptr, nullptr),
            "copy an input");
      if (inputs_.transfers().size() > 1) check(api_.clFlush(queue_), "copy an input");
    });
    start_copies(copies_in_);
    replay(dispatches_, call);
    start_copies(copies_out_);
    if (alarm_ != nullptr) {
      check(api_.clEnqueueReadBuffer(queue_, alarm_, CL_FALSE, 0, sizeof(int32_t), alarm_copy_, 0,
                                     nullptr, nullptr),
            "copy an output");
    }
    if (needs_marker_)
      check(api_.clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &done_), "mark the end of a call");
  }

  void clear_alarm() {
    *alarm_copy_ = 0;
    check(api_.clEnqueueWriteBuffer(queue_, alarm_, CL_TRUE, 0, sizeof(int32_t), alarm_copy_, 0,
                                    nullptr, nullptr),
          "copy an input");
  }

  void start_copies(const std::vector<Copy>& copies) const {
    for (const auto& [from, to] : copies) {
      check(
          api_.clEnqueueCopyBuffer(queue_, memory_of(from.block), memory_of(to.block),
                                   static_cast<size_t>(from.offset), static_cast<size_t>(to.offset),
                                   static_cast<size_t>(from.bytes), 0, nullptr, nullptr),
          "copy a bound buffer");
    }
  }

  void start_download(size_t transfer) {
    const auto& [block, offset, bytes] = outputs_.transfers()[transfer];
    check(api_.clEnqueueReadBuffer(queue_, memory_of(block), CL_FALSE, static_cast<size_t>(offset),
                                   static_cast<size_t>(bytes), outputs_.memory(transfer), 0,
                                   nullptr, &done_),
          "copy an output");
    if (transfer > 0) check(api_.clFlush(queue_), "copy an output");
  }

  void finish(Wait wait) {
    cl_event done = std::exchange(done_, nullptr);
    const LastWait::Timer timer(last_wait_);
    // An event's status lags behind clFinish, which spins in the drivers where that pays.
    const bool polls =
        done != nullptr && !last_wait_.allows_spinning(wait) && !session_.is_software;
    cl_int status = polls ? api_.clFlush(queue_) : api_.clFinish(queue_);
    if (done != nullptr) {
      cl_int state = CL_QUEUED;
      wait_until(wait, [&] {
        if (status == CL_SUCCESS) {
          status = api_.clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state),
                                       &state, nullptr);
        }
        return status != CL_SUCCESS || state <= CL_COMPLETE || !polls;
      });
      api_.clReleaseEvent(done);
      if (status == CL_SUCCESS && state < CL_COMPLETE) status = state;
    }
    check(status, "run the kernels");
  }

  /// A mapped host buffer is pinned memory, which copies without a stop in the driver.
  void* pinned_memory(int64_t bytes) {
    cl_int status = CL_SUCCESS;
    cl_mem pinned = api_.clCreateBuffer(session_.context, CL_MEM_ALLOC_HOST_PTR,
                                        static_cast<size_t>(bytes), nullptr, &status);
    check(status, "allocate pinned memory");
    cleanups_.add([this, pinned] { api_.clReleaseMemObject(pinned); });
    void* host = api_.clEnqueueMapBuffer(queue_, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                         static_cast<size_t>(bytes), 0, nullptr, nullptr, &status);
    check(status, "map memory");
    cleanups_.add([this, pinned, host] {
      api_.clEnqueueUnmapMemObject(queue_, pinned, host, 0, nullptr, nullptr);
      api_.clFinish(queue_);
    });
    return host;
  }

  void pin_memory_for(Staging& staging) {
    for (size_t i = 0; i < staging.transfers().size(); ++i)
      staging.set_memory(i, pinned_memory(staging.transfers()[i].bytes));
  }

  void add_launch(const Dispatch& dispatch) {
    const auto& program = static_cast<const ClProgram&>(*programs_[dispatch.program]);
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = api_.clCreateKernel(program.handle(), program.name().c_str(), &status);
    check(status, "create a kernel");
    cleanups_.add([this, kernel] { api_.clReleaseKernel(kernel); });
    launches_.push_back(
        {kernel, static_cast<size_t>(dispatch.groups) * program.threads(), program.threads()});
    cl_uint position = 0;
    for (const Region& argument : dispatch.arguments) {
      const Use use{kernel, position++};
      if (argument.block < uses_.size()) uses_[argument.block].push_back(use);
      set_argument(use, blocks_[argument.block]);
      const auto offset = static_cast<cl_uint>(argument.offset / kOffsetBytes);
      check(api_.clSetKernelArg(kernel, position++, sizeof(offset), &offset), "bind a buffer");
    }
  }

  const Session& session_;
  const Api& api_;
  Programs programs_;
  std::vector<Dispatch> dispatches_;
  Staging inputs_;
  Staging outputs_;
  std::vector<Copy> copies_in_;
  std::vector<Copy> copies_out_;
  bool needs_marker_;  ///< No download gives an event to wait for
  cl_command_queue queue_ = nullptr;
  cl_event done_ = nullptr;  ///< Of the latest command that is waited for
  LastWait last_wait_;
  cl_mem alarm_ = nullptr;
  int32_t* alarm_copy_ = nullptr;
  uint8_t* first_byte_ = nullptr;
  std::vector<Buffer> blocks_;
  std::vector<std::vector<Use>> uses_;  ///< Of each bound block
  std::vector<Launch> launches_;
  Cleanups cleanups_;
};

}  // namespace

Bytes ClProgram::binary() const {
  // There is an entry for each device of the context, and the first is the one in use.
  const auto sizes =
      query_list<size_t>(api_.clGetProgramInfo, handle_, cl_program_info{CL_PROGRAM_BINARY_SIZES});
  require(!sizes.empty() && sizes.front() > 0, "the driver does not give out compiled programs");
  Bytes bytes(sizes.front());
  std::vector<std::byte*> targets(sizes.size());
  targets.front() = bytes.data();
  check(api_.clGetProgramInfo(handle_, CL_PROGRAM_BINARIES, targets.size() * sizeof(std::byte*),
                              static_cast<void*>(targets.data()), nullptr),
        "save a program");
  return bytes;
}

std::unique_ptr<Recording> record(const Session& session, const Commands& commands,
                                  Programs programs) {
  return std::make_unique<ClRecording>(session, commands, std::move(programs));
}

}  // namespace litejet::opencl
