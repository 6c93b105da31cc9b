// How LiteRT and an accelerator call each other. LiteRT keeps this ABI internal, and has changed it
// in most releases. These layouts are its major version 1, on 64-bit Linux.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

struct TfLiteDelegate;

namespace litejet::litert {

enum class Status : int { Ok = 0, RuntimeFailure = 3, Unsupported = 5, WrongVersion = 8 };

/// Any of LiteRT's opaque objects.
using Handle = void*;

inline constexpr int kCpu = 1;
inline constexpr int kGpu = 2;
inline constexpr uint16_t kAbiMajor = 1;
inline constexpr const char* kKnownAbi = "only version 1, as in ai-edge-litert 2.3 and 2.4";

struct AbiHeader {
  uint16_t size;
  uint16_t major = kAbiMajor;
  uint16_t minor = 0;
  uint16_t reserved = 0;
};

/// Whether `table` really is a `Table`. A minor version only appends.
template <typename Table>
bool is_known(const Table& table) {
  return table.header.major == kAbiMajor && table.header.size >= sizeof(Table);
}

/// Numbers from 100 to 199 are left to accelerators.
enum class BufferType : int { HostMemory = 1, Managed = 176 };
enum class LockMode : int { Read = 0, Write = 1, ReadWrite = 2 };

struct Layout {
  unsigned rank : 7;
  unsigned has_strides : 1;
  std::array<int32_t, 8> sizes;
  std::array<uint32_t, 8> strides;
};
static_assert(sizeof(Layout) == 68);

struct TensorType {
  int element;
  Layout layout;
};

/// The start of the table of functions that LiteRT lends an accelerator.
struct RuntimeContext {
  AbiHeader header;
  Status (*create_requirements)(int type_count, const BufferType* types, size_t bytes,
                                int stride_count, const uint32_t* strides, Handle* requirements);
  /// Adds a reference to the buffer.
  Status (*get_buffer)(Handle buffers, const void* tensor, Handle* buffer);
  std::array<void*, 3> registry_functions;
  /// Takes over the requirements, and joins them with any that the tensor has.
  Status (*register_requirements)(Handle buffers, const void* tensor, Handle requirements);
  std::array<void*, 3> buffer_context_functions;
  Status (*get_opaque_options)(Handle options, Handle* opaque);
  Status (*find_opaque_data)(Handle opaque, const char* identifier, void** data);
  std::array<void*, 6> environment_functions;
  Status (*wrap_delegate)(TfLiteDelegate*, void (*destroy)(TfLiteDelegate*), Handle* wrapper);
  std::array<void*, 3> creating_functions;
  void (*destroy_buffer)(Handle buffer);
  Status (*get_buffer_type)(Handle buffer, BufferType* type);
  Status (*get_tensor_type)(Handle buffer, TensorType* type);
  void* get_size;
  Status (*get_packed_size)(Handle buffer, size_t* bytes);
  std::array<void*, 3> locking_functions;
  Status (*get_host_memory)(Handle buffer, void** memory);
  std::array<void*, 2> gpu_memory_functions;
  Status (*get_custom_handle)(Handle buffer, void** handle);
  std::array<void*, 3> other_memory_functions;
  Status (*has_event)(Handle buffer, bool* answer);
  Status (*get_event)(Handle buffer, Handle* event);
  std::array<void*, 9> event_functions;
  Status (*wait_for_event)(Handle event, int64_t milliseconds);
};
static_assert(offsetof(RuntimeContext, register_requirements) == 48 &&
              offsetof(RuntimeContext, wrap_delegate) == 144 &&
              offsetof(RuntimeContext, destroy_buffer) == 176 &&
              offsetof(RuntimeContext, get_packed_size) == 208 &&
              offsetof(RuntimeContext, get_custom_handle) == 264 &&
              offsetof(RuntimeContext, has_event) == 296 &&
              offsetof(RuntimeContext, wait_for_event) == 384);

/// The start of what an accelerator keeps for a buffer of its own type.
struct MemoryInfo {
  void* handle = nullptr;
  void* raw_handle = nullptr;
};

struct BufferHandlers {
  static constexpr int kNoOption = 255;

  AbiHeader header{sizeof(BufferHandlers)};
  Status (*create)(void* device, void* queue, const void* tensor_type, BufferType, size_t bytes,
                   size_t packed_bytes, MemoryInfo**);
  Status (*destroy)(MemoryInfo*);
  Status (*lock)(MemoryInfo*, LockMode, void** memory);
  Status (*unlock)(MemoryInfo*);
  Status (*clear)(MemoryInfo*);
  void* import;
  int device_option = kNoOption;
  int queue_option = kNoOption;
  size_t type_count;
  std::array<BufferType, 16> types;
};
static_assert(sizeof(BufferHandlers) == 136 && offsetof(BufferHandlers, type_count) == 64);

using CreateDelegate = Status(const RuntimeContext*, Handle environment, Handle accelerator,
                              Handle options, Handle* wrapper);

struct Version {
  int major;
  int minor;
  int patch;
};

struct Accelerator {
  AbiHeader header{sizeof(Accelerator)};
  Status (*get_name)(Handle, const char**);
  Status (*get_version)(Handle, Version*);
  Status (*get_hardware)(Handle, int*);
  /// If not, LiteRT applies the accelerator whatever hardware the caller asks for.
  Status (*is_only_on_request)(Handle, bool*);
  CreateDelegate* create_delegate;
  std::array<void*, 2> metrics_functions;
  BufferHandlers buffer_handlers;
};
static_assert(sizeof(Accelerator) == 200 && offsetof(Accelerator, create_delegate) == 40);

/// An accelerator's answer to a question that has only one.
template <auto value, typename T>
Status answer(Handle /*accelerator*/, T* result) {
  *result = value;
  return Status::Ok;
}

}  // namespace litejet::litert
