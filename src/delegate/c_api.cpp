// The delegate's exported functions. No exception leaves this file.
#include <cstdlib>
#include <cstring>

#include "base/boundary.h"
#include "delegate/delegate.h"
#include "device/process.h"
#include "litejet/litejet.h"

using litejet::Delegate;
using litejet::or_null;
using litejet::succeeds;

static_assert(sizeof(TfLiteGpuDelegateOptionsV2) == 56 &&
              offsetof(TfLiteGpuDelegateOptionsV2, serialization_dir) == 40);

namespace {

litejet::Engine& engine_of(const TfLiteDelegate* delegate) {
  litejet::require_unforked();
  Delegate* own = Delegate::from(delegate);
  litejet::require(own != nullptr, "the delegate is not one of Litejet's");
  return own->engine();
}

litejet::Binding to_binding(const LitejetBuffer& buffer) {
  using litejet::Backend;
  constexpr std::array kBackends{Backend::Cuda, Backend::OpenCl, Backend::OpenGl, Backend::Vulkan};
  const size_t kind = static_cast<size_t>(buffer.kind) - LITEJET_BUFFER_CUDA;
  litejet::require(kind < kBackends.size(), "{} is not a kind of buffer", buffer.kind);
  litejet::Binding binding{{kBackends[kind], buffer.handle, static_cast<int64_t>(buffer.bytes)}};
  if (buffer.type != 0) binding.type = static_cast<litejet::host::DataType>(buffer.type);
  if (buffer.shape != nullptr) {
    litejet::require(buffer.rank >= 0, "the buffer's rank is {}", buffer.rank);
    binding.shape.emplace(buffer.shape, buffer.shape + buffer.rank);
  }
  return binding;
}

void bind(litejet::Bindings& bindings, litejet::TensorId tensor, const LitejetBuffer* buffer) {
  if (buffer == nullptr) return bindings.unbind(tensor);
  bindings.bind(tensor, to_binding(*buffer));
}

}  // namespace

extern "C" {

TfLiteGpuDelegateOptionsV2 TfLiteGpuDelegateOptionsV2Default() {
  return {.is_precision_loss_allowed = -1,
          .inference_preference = TFLITE_GPU_INFERENCE_PREFERENCE_FAST_SINGLE_ANSWER,
          .inference_priority1 = TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION,
          .experimental_flags = TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT,
          .max_delegated_partitions = 1};
}

TfLiteDelegate* TfLiteGpuDelegateV2Create(const TfLiteGpuDelegateOptionsV2* options) {
  return LitejetDelegateCreate(options, nullptr);
}

void TfLiteGpuDelegateV2Delete(TfLiteDelegate* delegate) {
  if (!litejet::is_forked_after_driver_use()) delete Delegate::from(delegate);
}

TfLiteDelegate* LitejetDelegateCreate(const TfLiteGpuDelegateOptionsV2* options, const char* keys) {
  return or_null([&] {
    try {
      return (new Delegate(litejet::read_options(
                  options, litejet::parse_keys(keys != nullptr ? keys : ""), false)))
          ->handle();
    } catch (const litejet::Error& error) {
      return (new Delegate(error.what()))->handle();
    }
  });
}

char* LitejetDelegateReport(const TfLiteDelegate* delegate) {
  return or_null([&] { return strdup(to_json(engine_of(delegate).report()).c_str()); });
}

bool LitejetDelegateUseOpenClContext(TfLiteDelegate* delegate, void* context) {
  return succeeds([&] { engine_of(delegate).adopt({litejet::Backend::OpenCl, context}); });
}

bool LitejetDelegateUseEglContext(TfLiteDelegate* delegate, void* display, void* context) {
  return succeeds([&] { engine_of(delegate).adopt({litejet::Backend::OpenGl, context, display}); });
}

bool LitejetDelegateUseVulkanDevice(TfLiteDelegate* delegate, const LitejetVulkanDevice* device) {
  return succeeds([&] {
    litejet::require(device != nullptr, "the device is null");
    engine_of(delegate).adopt({litejet::Backend::Vulkan, device->device, device->instance,
                               device->physical_device, device->queue_family, device->queue_index,
                               device->features});
  });
}

bool LitejetDelegateBind(TfLiteDelegate* delegate, int tensor, const LitejetBuffer* buffer) {
  return LitejetDelegateBindInSubgraph(delegate, 0, tensor, buffer);
}

bool LitejetDelegateBindInSubgraph(TfLiteDelegate* delegate, int subgraph, int tensor,
                                   const LitejetBuffer* buffer) {
  return succeeds([&] { bind(engine_of(delegate).bindings(), {subgraph, tensor}, buffer); });
}

bool LitejetDelegateBindTensor(TfLiteDelegate* delegate, const struct TfLiteTensor* tensor,
                               const LitejetBuffer* buffer) {
  return succeeds([&] {
    litejet::Bindings& bindings = engine_of(delegate).bindings();
    bind(bindings, bindings.identify(reinterpret_cast<const litejet::host::Tensor*>(tensor)),
         buffer);
  });
}

const char* LitejetLastError() { return litejet::last_error(); }

void LitejetFreeText(char* text) { std::free(text); }

void LitejetSetLogCallback(LitejetLogCallback callback, void* user_data) {
  const auto forward = [=](litejet::LogLevel level, const std::string& message) {
    callback(static_cast<LitejetLogLevel>(level), message.c_str(), user_data);
  };
  litejet::set_log_sink(callback != nullptr ? litejet::LogSink(forward) : nullptr);
}

/// Python passes `count` as a C int, so only its low half can be trusted.
TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                              size_t count, void (*report_error)(const char*)) {
  const auto create = [&] {
    litejet::KeyValues pairs;
    for (uint32_t i = 0; i < static_cast<uint32_t>(count); ++i) {
      litejet::require(keys[i] != nullptr && values[i] != nullptr, "option {} is null", i);
      pairs.emplace_back(keys[i], values[i]);
    }
    return Delegate::load(pairs);
  };
  return or_null(create, report_error);
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  TfLiteGpuDelegateV2Delete(delegate);
}

}  // extern "C"
