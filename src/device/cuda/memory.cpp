#include "device/cuda/recording.h"

namespace litejet::cuda {
namespace {

class CudaMemory final : public Memory {
 public:
  CudaMemory(const Session& session, int64_t bytes)
      : Memory(Backend::Cuda, bytes), session_(session), api_(session.api) {
    const CurrentContext current(api_, session_.context);
    Pointer pointer = 0;
    api_.check(api_.cuMemAlloc_v2(&pointer, static_cast<size_t>(bytes)), "allocate device memory");
    set_handle(pointer);
  }

  ~CudaMemory() override {
    const CurrentContext current(api_, session_.context, std::nothrow);
    api_.cuMemFree_v2(buffer().handle);
  }

  void write(ByteView bytes) override {
    const CurrentContext current(api_, session_.context);
    finish(api_.cuMemcpyHtoDAsync_v2(buffer().handle, bytes.data(), bytes.size(), stream()),
           "write device memory");
  }

  void read(std::span<std::byte> bytes) override {
    const CurrentContext current(api_, session_.context);
    finish(api_.cuMemcpyDtoHAsync_v2(bytes.data(), buffer().handle, bytes.size(), stream()),
           "read device memory");
  }

 private:
  static Stream stream() { return reinterpret_cast<Stream>(kStreamPerThread); }

  void finish(Result started, const char* action) const {
    api_.check(started, action);
    api_.check(api_.cuStreamSynchronize(stream()), action);
  }

  const Session& session_;
  const Api& api_;
};

}  // namespace

std::shared_ptr<Memory> allocate(const Session& session, int64_t bytes, const void* contents) {
  auto memory = std::make_shared<CudaMemory>(session, bytes);
  if (contents != nullptr)
    memory->write({static_cast<const std::byte*>(contents), static_cast<size_t>(bytes)});
  return memory;
}

}  // namespace litejet::cuda
