// Devices on a context of the caller's, whose buffers can then be bound.
#pragma once

#include "device/discovery.h"

namespace litejet {

struct CallersContext {
  Backend backend = Backend::OpenCl;
  void* context = nullptr;  ///< A cl_context, a VkDevice or an EGLContext
  void* parent = nullptr;   ///< Its VkInstance or EGLDisplay

  // The rest of a LitejetVulkanDevice.
  void* physical_device = nullptr;
  uint32_t queue_family = 0;
  uint32_t queue_index = 0;
  uint32_t features = 0;

  auto operator<=>(const CallersContext&) const = default;
};

/// Those who adopt one context share its device, and the first of them probes it.
std::shared_ptr<Device> adopt_context(const CallersContext& given, const Probe& probe);

/// What the back ends offer to that.
std::unique_ptr<Device> open_on_opencl_context(void* context);
std::unique_ptr<Device> open_on_vulkan_device(const CallersContext& given);
std::unique_ptr<Device> open_beside_egl_context(void* display, void* context);

}  // namespace litejet
