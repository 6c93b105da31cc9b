#include "device/vulkan/layouts.h"

#include <algorithm>
#include <bit>

namespace litejet::vulkan {

Layout::Layout(const Session& session, uint32_t binding_count) : bindings(binding_count) {
  const Api& api = session.api;
  const char* const action = "lay out a kernel's arguments";
  std::vector<VkDescriptorSetLayoutBinding> all;
  all.reserve(bindings);
  for (uint32_t i = 0; i < bindings; ++i)
    all.push_back({i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  arguments =
      session.make(cleanups, api.vkCreateDescriptorSetLayout, api.vkDestroyDescriptorSetLayout,
                   {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                    .bindingCount = bindings,
                    .pBindings = all.data()},
                   action);
  pipeline = session.make(cleanups, api.vkCreatePipelineLayout, api.vkDestroyPipelineLayout,
                          {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                           .setLayoutCount = 1,
                           .pSetLayouts = &arguments},
                          action);
}

std::shared_ptr<const Layout> layout_for(const Session& session, uint32_t argument_count) {
  constexpr uint32_t kFewestBindings = 8;
  const uint32_t rounded = std::bit_ceil(std::max(argument_count, kFewestBindings));
  const uint32_t bindings = std::max(argument_count, std::min(rounded, session.max_buffers));
  const std::lock_guard lock(session.laying_out);
  std::shared_ptr<const Layout> layout = session.layouts[bindings].lock();
  if (!layout) session.layouts[bindings] = layout = std::make_shared<Layout>(session, bindings);
  return layout;
}

}  // namespace litejet::vulkan
