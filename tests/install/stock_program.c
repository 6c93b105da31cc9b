/* A program written for the stock GPU delegate. HEADER is one of the paths of its header. */
#include HEADER

#include <stddef.h>

#include "expect.h"

static void check_layout(void) {
  typedef TfLiteGpuDelegateOptionsV2 Options;
  EXPECT(sizeof(Options) == 56);
  EXPECT(offsetof(Options, is_precision_loss_allowed) == 0);
  EXPECT(offsetof(Options, inference_preference) == 4);
  EXPECT(offsetof(Options, inference_priority1) == 8);
  EXPECT(offsetof(Options, inference_priority2) == 12);
  EXPECT(offsetof(Options, inference_priority3) == 16);
  EXPECT(offsetof(Options, experimental_flags) == 24);
  EXPECT(offsetof(Options, max_delegated_partitions) == 32);
  EXPECT(offsetof(Options, serialization_dir) == 40);
  EXPECT(offsetof(Options, model_token) == 48);
}

static void check_constants(void) {
  EXPECT(TFLITE_GPU_INFERENCE_PREFERENCE_FAST_SINGLE_ANSWER == 0);
  EXPECT(TFLITE_GPU_INFERENCE_PREFERENCE_SUSTAINED_SPEED == 1);
  EXPECT(TFLITE_GPU_INFERENCE_PREFERENCE_BALANCED == 2);
  EXPECT(TFLITE_GPU_INFERENCE_PRIORITY_AUTO == 0);
  EXPECT(TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION == 1);
  EXPECT(TFLITE_GPU_INFERENCE_PRIORITY_MIN_LATENCY == 2);
  EXPECT(TFLITE_GPU_INFERENCE_PRIORITY_MIN_MEMORY_USAGE == 3);
  EXPECT(TFLITE_GPU_EXPERIMENTAL_FLAGS_NONE == 0);
  EXPECT(TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT == 1);
  EXPECT(TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY == 2);
  EXPECT(TFLITE_GPU_EXPERIMENTAL_FLAGS_GL_ONLY == 4);
  EXPECT(TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_SERIALIZATION == 8);
}

static void check_defaults(const TfLiteGpuDelegateOptionsV2* options) {
  EXPECT(options->is_precision_loss_allowed == -1);
  EXPECT(options->inference_preference == TFLITE_GPU_INFERENCE_PREFERENCE_FAST_SINGLE_ANSWER);
  EXPECT(options->inference_priority1 == TFLITE_GPU_INFERENCE_PRIORITY_MAX_PRECISION);
  EXPECT(options->inference_priority2 == TFLITE_GPU_INFERENCE_PRIORITY_AUTO);
  EXPECT(options->inference_priority3 == TFLITE_GPU_INFERENCE_PRIORITY_AUTO);
  EXPECT(options->experimental_flags == TFLITE_GPU_EXPERIMENTAL_FLAGS_ENABLE_QUANT);
  EXPECT(options->max_delegated_partitions == 1);
  EXPECT(options->serialization_dir == NULL);
  EXPECT(options->model_token == NULL);
}

static void check_creation(const TfLiteGpuDelegateOptionsV2* options) {
  TfLiteDelegate* delegate = TfLiteGpuDelegateV2Create(options);
  EXPECT(delegate != NULL);
  TfLiteGpuDelegateV2Delete(delegate);
}

int main(void) {
  const TfLiteGpuDelegateOptionsV2 options = TfLiteGpuDelegateOptionsV2Default();
  check_layout();
  check_constants();
  check_defaults(&options);
  check_creation(&options);
  check_creation(NULL);
  TfLiteGpuDelegateV2Delete(NULL);
  return 0;
}
