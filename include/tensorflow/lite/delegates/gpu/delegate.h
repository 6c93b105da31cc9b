/* The stock GPU delegate's C API. This header needs none of TensorFlow Lite's own. */
#ifndef TENSORFLOW_LITE_DELEGATES_GPU_DELEGATE_H_
#define TENSORFLOW_LITE_DELEGATES_GPU_DELEGATE_H_

#include <stddef.h>

#include "delegate_options.h"

/* Programs written for the stock header expect it to bring in the runtime's types. C99 forbids
 * repeating a typedef, so this one is made only where the runtime's header is not to be had. */
#if defined(TENSORFLOW_LITE_CORE_C_C_API_TYPES_H_) || defined(TENSORFLOW_LITE_C_COMMON_H_)
#elif __has_include("tensorflow/lite/c/common.h")
#include "tensorflow/lite/c/common.h"
#elif __has_include("tflite/c/common.h")
#include "tflite/c/common.h"
#else
typedef struct TfLiteDelegate TfLiteDelegate;
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Null options mean the defaults. No device is touched here: bad options, or the lack of a usable
 * device, are reported when the delegate is applied to an interpreter. */
LITEJET_EXPORT TfLiteDelegate* TfLiteGpuDelegateV2Create(const TfLiteGpuDelegateOptionsV2* options);

/* Call it after deleting the interpreters that use the delegate. Null is ignored. */
LITEJET_EXPORT void TfLiteGpuDelegateV2Delete(TfLiteDelegate* delegate);

/* The same as an external delegate, made from keys. This one needs a device at once: on failure it
 * gives the cause to `report_error`, unless that is null, and returns null. */
LITEJET_EXPORT TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys,
                                                             const char* const* values,
                                                             size_t count,
                                                             void (*report_error)(const char*));
LITEJET_EXPORT void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate);

#ifdef __cplusplus
}
#endif

#endif
