// The delegate, made from the stock acceleration settings.
#include "tensorflow/lite/experimental/acceleration/configuration/c/gpu_plugin.h"

#include "tensorflow/lite/experimental/acceleration/configuration/configuration_generated.h"

namespace {

/// Each of the two is the general setting's, or else the GPU's own.
void use_cache(const tflite::TFLiteSettings& settings, TfLiteGpuDelegateOptionsV2& options) {
  const auto take = [](const flatbuffers::String* given, const char*& option) {
    if (given != nullptr && given->size() > 0) option = given->c_str();
  };
  if (const auto* gpu = settings.gpu_settings()) {
    take(gpu->cache_directory(), options.serialization_dir);
    take(gpu->model_token(), options.model_token);
  }
  if (const auto* general = settings.compilation_caching_settings()) {
    take(general->cache_dir(), options.serialization_dir);
    take(general->model_token(), options.model_token);
  }
  if (options.serialization_dir != nullptr && options.model_token != nullptr) {
    options.experimental_flags |= TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_SERIALIZATION;
  }
}

void apply(const tflite::GPUSettings& gpu, TfLiteGpuDelegateOptionsV2& options) {
  if (gpu.inference_priority1() != tflite::GPUInferencePriority_GPU_PRIORITY_AUTO) {
    options.inference_priority1 = gpu.inference_priority1();
    options.inference_priority2 = gpu.inference_priority2();
    options.inference_priority3 = gpu.inference_priority3();
  } else if (gpu.is_precision_loss_allowed()) {
    options.inference_priority1 = TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY;
  }
  options.inference_preference = gpu.inference_preference();
  if (!gpu.enable_quantized_inference()) {
    options.experimental_flags &= ~TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT;
  }
  if (gpu.force_backend() == tflite::GPUBackend_OPENCL) {
    options.experimental_flags |= TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY;
  } else if (gpu.force_backend() == tflite::GPUBackend_OPENGL) {
    options.experimental_flags |= TFLITE_GPU_EXPERIMENTAL_FLAGS_GL_ONLY;
  }
}

TfLiteDelegate* create(const void* table) {
  TfLiteGpuDelegateOptionsV2 options = TfLiteGpuDelegateOptionsV2Default();
  if (const auto* settings = static_cast<const tflite::TFLiteSettings*>(table)) {
    if (settings->gpu_settings() != nullptr) apply(*settings->gpu_settings(), options);
    use_cache(*settings, options);
    options.max_delegated_partitions = std::max(settings->max_delegated_partitions(), 1);
  }
  return TfLiteGpuDelegateV2Create(&options);
}

}  // namespace

const TfLiteDelegatePlugin* TfLiteGpuDelegatePluginCApi() {
  // Failures have messages and no codes, as the stock delegate's do.
  static constexpr TfLiteDelegatePlugin kPlugin{create, TfLiteGpuDelegateV2Delete,
                                                [](TfLiteDelegate*) { return 0; }};
  return &kPlugin;
}
