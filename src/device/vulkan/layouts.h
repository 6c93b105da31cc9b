#pragma once

#include <memory>

#include "device/vulkan/session.h"

namespace litejet::vulkan {

/// Of kernels whose arguments are storage buffers, in the first of its bindings.
struct Layout {
  Layout(const Session& session, uint32_t binding_count);

  Cleanups cleanups;
  uint32_t bindings;
  VkDescriptorSetLayout arguments = VK_NULL_HANDLE;
  VkPipelineLayout pipeline = VK_NULL_HANDLE;
};

/// Most kernels get the same one, since NVIDIA's driver takes 3 ms for each that it has not seen.
std::shared_ptr<const Layout> layout_for(const Session& session, uint32_t argument_count);

}  // namespace litejet::vulkan
