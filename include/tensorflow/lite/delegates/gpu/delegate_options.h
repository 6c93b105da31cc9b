/* The GPU delegate's options, with the names and layout of the stock delegate's. */
#ifndef TENSORFLOW_LITE_DELEGATES_GPU_DELEGATE_OPTIONS_H_
#define TENSORFLOW_LITE_DELEGATES_GPU_DELEGATE_OPTIONS_H_

#include <stdint.h>

#define LITEJET_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* How much start-up time is spent on timing kernels: none, a full search, or a little. */
enum TfLiteGpuInferenceUsage {
  TFLITE_GPU_INFERENCE_PREFERENCE_FAST_SINGLE_ANSWER = 0,
  TFLITE_GPU_INFERENCE_PREFERENCE_SUSTAINED_SPEED = 1,
  TFLITE_GPU_INFERENCE_PREFERENCE_BALANCED = 2
};

/* MAX_PRECISION first gives float32. Second, it gives 16-bit storage with float32 sums. Third, it
 * also allows 16-bit arithmetic. AUTO may only follow the priorities that are given. */
enum TfLiteGpuInferencePriority {
  TFLITE_GPU_INFERENCE_PRIORITY_AUTO = 0,
  TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION = 1,
  TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY = 2,
  TFLITE_GPU_INFERENCE_PRIORITY_MIN_MEMORY_USAGE = 3
};

enum TfLiteGpuExperimentalFlags {
  TFLITE_GPU_EXPERIMENTAL_FLAGS_NONE = 0,
  /* Without it, ops on quantized tensors stay on the CPU. */
  TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT = 1,
  /* That back end or an error. With both, CL_ONLY wins. */
  TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY = 2,
  TFLITE_GPU_EXPERIMENTAL_FLAGS_GL_ONLY = 4,
  /* Uses the start-up cache, if serialization_dir and model_token are both given. */
  TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_SERIALIZATION = 8
};

typedef struct {
  /* -1 leaves precision to the priorities. 0 and 1 override them. */
  int32_t is_precision_loss_allowed;
  int32_t inference_preference;
  int32_t inference_priority1;
  int32_t inference_priority2;
  int32_t inference_priority3;
  int64_t experimental_flags;
  /* For each subgraph. Those that save the most work are kept. */
  int32_t max_delegated_partitions;
  /* Both strings are copied when the delegate is created. */
  const char* serialization_dir;
  const char* model_token;
} TfLiteGpuDelegateOptionsV2;

/* Float32, FAST_SINGLE_ANSWER, ENABLE_QUANT and one partition. */
LITEJET_EXPORT TfLiteGpuDelegateOptionsV2 TfLiteGpuDelegateOptionsV2Default(void);

#ifdef __cplusplus
}
#endif

#endif
