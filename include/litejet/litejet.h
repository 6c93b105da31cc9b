/* What Litejet adds to the stock GPU delegate's API. docs/options.md lists the keys and fields. */
#ifndef LITEJET_LITEJET_H_
#define LITEJET_LITEJET_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../tensorflow/lite/delegates/gpu/delegate.h"
#include "compatibility.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Like TfLiteGpuDelegateV2Create, with `keys` ("key=value;key=value") applied on top of `options`.
 * Either may be null. Delete the result with TfLiteGpuDelegateV2Delete. */
LITEJET_EXPORT TfLiteDelegate* LitejetDelegateCreate(const TfLiteGpuDelegateOptionsV2* options,
                                                     const char* keys);

/* What the delegate has done so far, as a JSON object. Null if `delegate` is not Litejet's. */
LITEJET_EXPORT char* LitejetDelegateReport(const TfLiteDelegate* delegate);

/* Zero-copy input and output: see docs/zero-copy.md for ownership and ordering. These functions
 * return false on failure, and change nothing then. */

/* Makes the delegate run on the first device of a cl_context, or share buffers with an OpenGL ES
 * EGLContext. Call one of them before the delegate is applied. CUDA needs neither. */
LITEJET_EXPORT bool LitejetDelegateUseOpenClContext(TfLiteDelegate* delegate, void* context);
LITEJET_EXPORT bool LitejetDelegateUseEglContext(TfLiteDelegate* delegate, void* display,
                                                 void* context);

/* Optional features of a VkDevice. docs/zero-copy.md lists what each needs to have been enabled. */
enum {
  LITEJET_VULKAN_FLOAT_CONTROLS = 1,
  LITEJET_VULKAN_FLOAT16 = 2,
  LITEJET_VULKAN_NARROW_STORAGE = 4,
  LITEJET_VULKAN_DOT_PRODUCT = 8,
  LITEJET_VULKAN_COOPERATIVE_MATRIX = 16
};

typedef struct {
  void* instance; /* A VkInstance for Vulkan 1.1 or later */
  void* physical_device;
  void* device;
  uint32_t queue_family; /* Of a queue that computes. Nothing else may use it during a call */
  uint32_t queue_index;
  uint32_t features; /* LITEJET_VULKAN_ constants, combined */
} LitejetVulkanDevice;

/* The same for a VkDevice. */
LITEJET_EXPORT bool LitejetDelegateUseVulkanDevice(TfLiteDelegate* delegate,
                                                   const LitejetVulkanDevice* device);

enum {
  LITEJET_BUFFER_CUDA = 1,
  LITEJET_BUFFER_OPENCL = 2,
  LITEJET_BUFFER_OPENGL = 3,
  LITEJET_BUFFER_VULKAN = 4
};

/* Memory on the delegate's device that holds a tensor densely, in row-major order. */
typedef struct {
  int32_t kind;    /* A LITEJET_BUFFER_ constant */
  uint64_t handle; /* The device pointer, the cl_mem, the VkBuffer, or the name of the GL buffer */
  size_t bytes;    /* At least the tensor's */
  int32_t type;    /* The TfLiteType to check the tensor against, or 0 */
  int32_t rank;    /* Of `shape` */
  const int64_t* shape; /* To check the tensor against, or null */
} LitejetBuffer;

/* Makes later calls read or write `buffer` in place of the host memory of tensor number `tensor`,
 * in the main subgraph of the first interpreter that the delegate was applied to. Null undoes it.
 * The memory stays the caller's, and must last while it is bound. */
LITEJET_EXPORT bool LitejetDelegateBind(TfLiteDelegate* delegate, int tensor,
                                        const LitejetBuffer* buffer);

/* The same in any subgraph of that interpreter, such as a signature's: by their numbers, or by the
 * tensor that TfLiteSignatureRunnerGetInputTensor or ...GetOutputTensor gives. */
struct TfLiteTensor;
LITEJET_EXPORT bool LitejetDelegateBindInSubgraph(TfLiteDelegate* delegate, int subgraph,
                                                  int tensor, const LitejetBuffer* buffer);
LITEJET_EXPORT bool LitejetDelegateBindTensor(TfLiteDelegate* delegate,
                                              const struct TfLiteTensor* tensor,
                                              const LitejetBuffer* buffer);

/* Why the calling thread's latest Litejet function to fail returned null or false. The text is the
 * library's, and lasts until the thread's next failure. */
LITEJET_EXPORT const char* LitejetLastError(void);

/* Releases any `char*` that a Litejet function returns. */
LITEJET_EXPORT void LitejetFreeText(char* text);

typedef enum {
  LITEJET_LOG_ERROR = 0,
  LITEJET_LOG_WARNING = 1,
  LITEJET_LOG_INFO = 2,
  LITEJET_LOG_DEBUG = 3
} LitejetLogLevel;

typedef void (*LitejetLogCallback)(LitejetLogLevel level, const char* message, void* user_data);

/* Sends the whole process's messages to `callback`, one at a time and from any thread. Null
 * restores standard error. Each delegate's `log` key decides which messages it sends. */
LITEJET_EXPORT void LitejetSetLogCallback(LitejetLogCallback callback, void* user_data);

#ifdef __cplusplus
}
#endif

#endif
