#include "device/opencl/recording.h"

namespace litejet::opencl {
namespace {

class ClMemory final : public Memory {
 public:
  ClMemory(const Session& session, int64_t bytes, const void* contents)
      : Memory(Backend::OpenCl, bytes), session_(session), api_(session.api) {
    cl_int status = CL_SUCCESS;
    memory_ = api_.clCreateBuffer(
        session.context, CL_MEM_READ_WRITE | (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0),
        static_cast<size_t>(bytes), const_cast<void*>(contents), &status);
    check(status, "allocate device memory");
    set_handle(reinterpret_cast<uint64_t>(memory_));
  }

  ~ClMemory() override { api_.clReleaseMemObject(memory_); }

  void write(ByteView bytes) override {
    cl_command_queue transfers = queue();
    check(api_.clEnqueueWriteBuffer(transfers, memory_, CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                                    nullptr, nullptr),
          "write device memory");
    // A blocking write may return before other queues can see it.
    check(api_.clFinish(transfers), "write device memory");
  }

  void read(std::span<std::byte> bytes) override {
    cl_event done = nullptr;
    check(api_.clEnqueueReadBuffer(queue(), memory_, CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                                   nullptr, &done),
          "read device memory");
    cl_int state = CL_COMPLETE;
    const cl_int status = api_.clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                              sizeof(state), &state, nullptr);
    api_.clReleaseEvent(done);
    check(status != CL_SUCCESS ? status : std::min(state, CL_COMPLETE), "read device memory");
  }

 private:
  cl_command_queue queue() {
    const std::lock_guard lock(session_.transferring);
    queue_ = session_.transfer_queue.lock();
    if (!queue_) {
      cl_int status = CL_SUCCESS;
      cl_command_queue made =
          api_.clCreateCommandQueue(session_.context, session_.device, 0, &status);
      check(status, "create a queue");
      queue_.reset(made, api_.clReleaseCommandQueue);
      session_.transfer_queue = queue_;
    }
    return queue_.get();
  }

  const Session& session_;
  const Api& api_;
  cl_mem memory_ = nullptr;
  std::shared_ptr<_cl_command_queue> queue_;
};

}  // namespace

std::shared_ptr<Memory> allocate(const Session& session, int64_t bytes, const void* contents) {
  return std::make_shared<ClMemory>(session, bytes, contents);
}

}  // namespace litejet::opencl
