// Vulkan 1.1, loaded at run time.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "base/error.h"
#include "base/shared_library.h"

namespace litejet::vulkan {

#define LITEJET_VULKAN_FUNCTIONS(X)           \
  X(vkCreateInstance)                         \
  X(vkDestroyInstance)                        \
  X(vkGetInstanceProcAddr)                    \
  X(vkEnumeratePhysicalDevices)               \
  X(vkEnumerateDeviceExtensionProperties)     \
  X(vkGetPhysicalDeviceProperties)            \
  X(vkGetPhysicalDeviceProperties2)           \
  X(vkGetPhysicalDeviceFeatures2)             \
  X(vkGetPhysicalDeviceMemoryProperties)      \
  X(vkGetPhysicalDeviceQueueFamilyProperties) \
  X(vkCreateDevice)                           \
  X(vkGetDeviceQueue)                         \
  X(vkCreateBuffer)                           \
  X(vkDestroyBuffer)                          \
  X(vkGetBufferMemoryRequirements)            \
  X(vkAllocateMemory)                         \
  X(vkFreeMemory)                             \
  X(vkBindBufferMemory)                       \
  X(vkMapMemory)                              \
  X(vkFlushMappedMemoryRanges)                \
  X(vkInvalidateMappedMemoryRanges)           \
  X(vkCreateShaderModule)                     \
  X(vkDestroyShaderModule)                    \
  X(vkCreateDescriptorSetLayout)              \
  X(vkDestroyDescriptorSetLayout)             \
  X(vkCreatePipelineLayout)                   \
  X(vkDestroyPipelineLayout)                  \
  X(vkCreatePipelineCache)                    \
  X(vkGetPipelineCacheData)                   \
  X(vkDestroyPipelineCache)                   \
  X(vkCreateComputePipelines)                 \
  X(vkDestroyPipeline)                        \
  X(vkCreateDescriptorPool)                   \
  X(vkDestroyDescriptorPool)                  \
  X(vkAllocateDescriptorSets)                 \
  X(vkUpdateDescriptorSets)                   \
  X(vkCreateCommandPool)                      \
  X(vkDestroyCommandPool)                     \
  X(vkAllocateCommandBuffers)                 \
  X(vkBeginCommandBuffer)                     \
  X(vkEndCommandBuffer)                       \
  X(vkCmdBindPipeline)                        \
  X(vkCmdBindDescriptorSets)                  \
  X(vkCmdDispatch)                            \
  X(vkCmdCopyBuffer)                          \
  X(vkCmdPipelineBarrier)                     \
  X(vkCreateFence)                            \
  X(vkDestroyFence)                           \
  X(vkResetFences)                            \
  X(vkGetFenceStatus)                         \
  X(vkWaitForFences)                          \
  X(vkQueueSubmit)                            \
  X(vkQueueWaitIdle)

struct Api {
  SharedLibrary library{{"libvulkan.so.1", "libvulkan.so"}};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define LITEJET_DECLARE(name) \
  PFN_##name name = library.get<std::remove_pointer_t<PFN_##name>>(#name);
  LITEJET_VULKAN_FUNCTIONS(LITEJET_DECLARE)
#undef LITEJET_DECLARE
};

inline std::string describe_failure(VkResult result, std::string_view action) {
  const char* cause = result == VK_ERROR_DEVICE_LOST ? "the device was lost, " : "";
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
    cause = "out of memory, ";
  return text("Vulkan could not {}: {}error {}", action, cause, static_cast<int>(result));
}

inline void check(VkResult result, const char* action) {
  if (result < VK_SUCCESS) throw Error(describe_failure(result, action));
}

/// What a function gives that is first asked for a count. Each entry starts as `blank`.
template <typename T, typename Query>
std::vector<T> list(const Query& query, const char* action, const T& blank = {}) {
  uint32_t count = 0;
  check(query(&count, nullptr), action);
  std::vector<T> entries(count, blank);
  if (count > 0) check(query(&count, entries.data()), action);
  entries.resize(count);
  return entries;
}

}  // namespace litejet::vulkan
