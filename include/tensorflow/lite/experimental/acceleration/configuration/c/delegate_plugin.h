/* The functions through which any delegate is made from a TFLiteSettings table. The guard is the
 * stock header's, so that a program may include both. */
#ifndef TENSORFLOW_LITE_CORE_ACCELERATION_CONFIGURATION_C_DELEGATE_PLUGIN_H_
#define TENSORFLOW_LITE_CORE_ACCELERATION_CONFIGURATION_C_DELEGATE_PLUGIN_H_

#include "../../../../delegates/gpu/delegate.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef TfLiteDelegate* TfLiteDelegatePluginCreateFunc(const void* tflite_settings);
typedef void TfLiteDelegatePluginDestroyFunc(TfLiteDelegate* delegate);
typedef int TfLiteDelegatePluginGetDelegateErrnoFunc(TfLiteDelegate* delegate);

typedef struct TfLiteDelegatePlugin {
  TfLiteDelegatePluginCreateFunc* create;
  TfLiteDelegatePluginDestroyFunc* destroy;
  TfLiteDelegatePluginGetDelegateErrnoFunc* get_delegate_errno;
} TfLiteDelegatePlugin;

/* Only a runtime that is built with this macro has a second kind of delegate. */
#if defined(TFLITE_USE_OPAQUE_DELEGATE) && TFLITE_USE_OPAQUE_DELEGATE
typedef struct TfLiteOpaqueDelegateStruct* TfLiteOpaqueDelegatePluginCreateFunc(
    const void* tflite_settings);
typedef void TfLiteOpaqueDelegatePluginDestroyFunc(struct TfLiteOpaqueDelegateStruct* delegate);
typedef int TfLiteOpaqueDelegatePluginGetDelegateErrnoFunc(
    struct TfLiteOpaqueDelegateStruct* delegate);

typedef struct TfLiteOpaqueDelegatePlugin {
  TfLiteOpaqueDelegatePluginCreateFunc* create;
  TfLiteOpaqueDelegatePluginDestroyFunc* destroy;
  TfLiteOpaqueDelegatePluginGetDelegateErrnoFunc* get_delegate_errno;
} TfLiteOpaqueDelegatePlugin;
#else
typedef TfLiteDelegatePluginCreateFunc TfLiteOpaqueDelegatePluginCreateFunc;
typedef TfLiteDelegatePluginDestroyFunc TfLiteOpaqueDelegatePluginDestroyFunc;
typedef TfLiteDelegatePluginGetDelegateErrnoFunc TfLiteOpaqueDelegatePluginGetDelegateErrnoFunc;
typedef TfLiteDelegatePlugin TfLiteOpaqueDelegatePlugin;
#endif

#ifdef __cplusplus
}
#endif

#endif
