#include "device/vulkan/layouts.h"

#include <algorithm>
#include <bit>

#include "device/vulkan/session.h"

namespace litejet::vulkan {

const Layout& Layouts::of(const Session& session, uint32_t argument_count) {
  const Api& api = session.api;
  const char* const action = "lay out a kernel's arguments";
  constexpr uint32_t kFewestBindings = 8;
  const uint32_t count = std::max(
      argument_count,
      std::min(std::bit_ceil(std::max(argument_count, kFewestBindings)), session.max_buffers));
  const std::lock_guard lock(mutex_);
  // What a failed call has made is kept for the next.
  Layout& layout = layouts_.try_emplace(count, Layout{count}).first->second;
  if (layout.arguments == VK_NULL_HANDLE) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    bindings.reserve(count);
    for (uint32_t i = 0; i < count; ++i)
      bindings.push_back({i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
    layout.arguments =
        session.make(cleanups_, api.vkCreateDescriptorSetLayout, api.vkDestroyDescriptorSetLayout,
                     {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                      .bindingCount = count,
                      .pBindings = bindings.data()},
                     action);
  }
  if (layout.pipeline == VK_NULL_HANDLE) {
    layout.pipeline =
        session.make(cleanups_, api.vkCreatePipelineLayout, api.vkDestroyPipelineLayout,
                     {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                      .setLayoutCount = 1,
                      .pSetLayouts = &layout.arguments},
                     action);
  }
  return layout;
}

}  // namespace litejet::vulkan
