// The part of libLiteRt.so's C API that sessions use. Its wheel has no headers.
#pragma once

#include "base/error.h"
#include "base/shared_library.h"
#include "host/litert_abi.h"

namespace litejet::litert {

struct EnvironmentOption {
  enum class Tag : int { HardwareToRegister = 24, LogSeverity = 25, GpuAccelerator = 30 };
  enum class Type : int { Integer = 2, Pointer = 9 };

  Tag tag;
  alignas(8) Type type;
  int64_t value;
};
static_assert(sizeof(EnvironmentOption) == 24);
inline constexpr int kSilent = 4;

struct Api {
  const SharedLibrary& library;

  /// A release may lack a function for being older or for being newer.
  void* find(const char* name) const {
    void* const function = library.find(name);
    require(function != nullptr, "{} is a LiteRT that Litejet does not know: it lacks {}",
            library.path(), name);
    return function;
  }

#define LITEJET_LITERT(name, symbol, ...) \
  std::add_pointer_t<__VA_ARGS__> name = reinterpret_cast<decltype(name)>(find("LiteRt" #symbol))

  LITEJET_LITERT(create_environment, CreateEnvironment,
                 Status(int, const EnvironmentOption*, Handle*));
  LITEJET_LITERT(destroy_environment, DestroyEnvironment, void(Handle));

  LITEJET_LITERT(get_accelerator, GetAccelerator, Status(Handle, size_t, Handle*));
  LITEJET_LITERT(get_name, GetAcceleratorName, Status(Handle, const char**));
  LITEJET_LITERT(create_accelerator, CreateAccelerator, Status(Handle*));
  LITEJET_LITERT(set_name, SetAcceleratorGetName, Status(Handle, decltype(Accelerator::get_name)));
  LITEJET_LITERT(set_hardware, SetAcceleratorGetHardwareSupport,
                 Status(Handle, decltype(Accelerator::get_hardware)));
  LITEJET_LITERT(set_delegate, SetDelegateFunction, Status(Handle, CreateDelegate*));
  LITEJET_LITERT(register_accelerator, RegisterAccelerator, Status(Handle, Handle, void*, void*));

  LITEJET_LITERT(create_model, CreateModelFromBuffer, Status(Handle, const void*, size_t, Handle*));
  LITEJET_LITERT(destroy_model, DestroyModel, void(Handle));

  LITEJET_LITERT(create_options, CreateOptions, Status(Handle*));
  LITEJET_LITERT(destroy_options, DestroyOptions, void(Handle));
  LITEJET_LITERT(ask_for_hardware, SetOptionsHardwareAccelerators, Status(Handle, int));
  LITEJET_LITERT(create_opaque, CreateOpaqueOptions,
                 Status(const char*, void*, void (*)(void*), Handle*));
  LITEJET_LITERT(add_opaque, AddOpaqueOptions, Status(Handle, Handle));

  LITEJET_LITERT(create_buffer, CreateTensorBufferFromHostMemory,
                 Status(const TensorType*, void*, size_t, void*, Handle*));
  LITEJET_LITERT(destroy_buffer, DestroyTensorBuffer, void(Handle));

  LITEJET_LITERT(compile, CreateCompiledModel, Status(Handle, Handle, Handle, Handle*));
  LITEJET_LITERT(destroy_compiled, DestroyCompiledModel, void(Handle));
  LITEJET_LITERT(set_cancellation, SetCompiledModelCancellationFunction,
                 Status(Handle, void*, bool (*)(void*)));
  LITEJET_LITERT(resize, CompiledModelResizeInputTensorNonStrict,
                 Status(Handle, size_t, size_t, const int*, size_t));
  LITEJET_LITERT(get_output_layouts, GetCompiledModelOutputTensorLayouts,
                 Status(Handle, size_t, size_t, Layout*, bool));
  LITEJET_LITERT(run, RunCompiledModel, Status(Handle, size_t, size_t, Handle*, size_t, Handle*));

#undef LITEJET_LITERT
};

}  // namespace litejet::litert
