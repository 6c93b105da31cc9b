/* Makes the GPU delegate from a TFLiteSettings table. */
#ifndef LITEJET_CONFIGURATION_C_GPU_PLUGIN_H_
#define LITEJET_CONFIGURATION_C_GPU_PLUGIN_H_

#include "../../../../delegates/gpu/delegate.h"
#include "delegate_plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

LITEJET_EXPORT const TfLiteDelegatePlugin* TfLiteGpuDelegatePluginCApi(void);

#ifdef __cplusplus
}
#endif

#endif
