#include "accelerator/buffers.h"

#include "base/boundary.h"
#include "base/error.h"
#include "base/log.h"
#include "device/process.h"

namespace litejet::litert {
namespace {

struct OwnBuffer : MemoryInfo {
  OwnBuffer(size_t bytes, size_t packed_bytes)
      : MemoryInfo{.handle = &managed},
        managed(static_cast<int64_t>(packed_bytes), static_cast<int64_t>(bytes)) {}

  ManagedBuffer managed;
};

ManagedBuffer& managed(MemoryInfo* buffer) { return static_cast<OwnBuffer*>(buffer)->managed; }

/// LiteRT passes on only a status, so the cause is logged.
template <typename Act>
Status status_of(const Act& act) noexcept {
  if (succeeds(act)) return Status::Ok;
  Log()(LogLevel::Error, "{}", last_error());
  return Status::RuntimeFailure;
}

void check(Status status, const char* action) {
  require(status == Status::Ok, "LiteRT could not {}: status {}", action, static_cast<int>(status));
}

class Host final : public BufferHost {
 public:
  explicit Host(const RuntimeContext& runtime) : runtime_(runtime) {}

  bool offer(host::Context& context, int tensor) const override {
    Handle buffers = context.get_external_context(&context, host::kLiteRtBufferContext);
    if (buffers == nullptr) return false;
    // Unless host memory is listed too, LiteRT refuses a managed buffer once it has had a host one.
    constexpr std::array kTypes{BufferType::Managed, BufferType::HostMemory};
    Handle requirements = nullptr;
    check(runtime_.create_requirements(kTypes.size(), kTypes.data(), context.tensors[tensor].bytes,
                                       0, nullptr, &requirements),
          "describe a buffer");
    check(runtime_.register_requirements(buffers, &context.tensors[tensor], requirements),
          "take the description of a buffer");
    return true;
  }

  Given find(host::Context& context, int tensor) const override {
    Handle buffer = nullptr;
    check(runtime_.get_buffer(context.get_external_context(&context, host::kLiteRtBufferContext),
                              &context.tensors[tensor], &buffer),
          "find a tensor's buffer");
    // The host keeps a reference of its own throughout the call.
    const std::unique_ptr<void, void (*)(Handle)> reference(buffer, runtime_.destroy_buffer);
    await_event(buffer);
    BufferType type{};
    void* memory = nullptr;
    check(runtime_.get_buffer_type(buffer, &type), "tell a buffer's type");
    TensorType contents{};
    check(runtime_.get_tensor_type(buffer, &contents), "tell the type of a buffer's elements");
    const auto elements = static_cast<host::DataType>(contents.element);
    if (type == BufferType::Managed) {
      check(runtime_.get_custom_handle(buffer, &memory), "open a buffer");
      auto* const own = static_cast<ManagedBuffer*>(memory);
      return {.managed = own, .bytes = own->bytes(), .type = elements};
    }
    size_t bytes = 0;
    check(runtime_.get_packed_size(buffer, &bytes), "tell a buffer's size");
    check(runtime_.get_host_memory(buffer, &memory), "open a buffer");
    return {.host = memory, .bytes = static_cast<int64_t>(bytes), .type = elements};
  }

 private:
  /// A caller may attach one to an input that is still being filled.
  void await_event(Handle buffer) const {
    constexpr int64_t kForever = -1;
    bool has_event = false;
    Handle event = nullptr;
    check(runtime_.has_event(buffer, &has_event), "find a buffer's event");
    if (!has_event) return;
    check(runtime_.get_event(buffer, &event), "find a buffer's event");
    check(runtime_.wait_for_event(event, kForever), "wait for a buffer");
  }

  RuntimeContext runtime_;
};

}  // namespace

Status create_buffer(void* /*device*/, void* /*queue*/, const void* /*tensor_type*/,
                     BufferType /*type*/, size_t bytes, size_t packed_bytes, MemoryInfo** made) {
  return status_of([&] { *made = new OwnBuffer(bytes, packed_bytes); });
}

Status destroy_buffer(MemoryInfo* buffer) {
  if (!is_forked_after_driver_use()) delete static_cast<OwnBuffer*>(buffer);
  return Status::Ok;
}

Status lock_buffer(MemoryInfo* buffer, LockMode mode, void** memory) {
  return status_of([&] { *memory = managed(buffer).lock(mode != LockMode::Read); });
}

Status unlock_buffer(MemoryInfo* /*buffer*/) { return Status::Ok; }

Status clear_buffer(MemoryInfo* buffer) {
  return status_of([&] { managed(buffer).clear(); });
}

std::unique_ptr<BufferHost> make_buffer_host(const RuntimeContext& runtime) {
  return std::make_unique<Host>(runtime);
}

}  // namespace litejet::litert
