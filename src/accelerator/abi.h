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

/// The start of the table of functions that LiteRT lends an accelerator.
struct RuntimeContext {
  AbiHeader header;
  std::array<void*, 9> buffer_functions;
  Status (*get_opaque_options)(Handle options, Handle* opaque);
  Status (*find_opaque_data)(Handle opaque, const char* identifier, void** data);
  std::array<void*, 6> environment_functions;
  Status (*wrap_delegate)(TfLiteDelegate*, void (*destroy)(TfLiteDelegate*), Handle* wrapper);
};
static_assert(offsetof(RuntimeContext, wrap_delegate) == 144);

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
  AbiHeader buffer_handlers_header{136};
  std::array<void*, 16> buffer_handlers;
};
static_assert(sizeof(Accelerator) == 200 && offsetof(Accelerator, create_delegate) == 40);

/// An accelerator's answer to a question that has only one.
template <auto value, typename T>
Status answer(Handle /*accelerator*/, T* result) {
  *result = value;
  return Status::Ok;
}

}  // namespace litejet::litert
