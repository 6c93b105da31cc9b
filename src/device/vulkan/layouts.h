#pragma once

#include <map>
#include <mutex>

#include "device/cleanups.h"
#include "device/vulkan/api.h"

namespace litejet::vulkan {

struct Session;

/// Of kernels whose arguments are storage buffers, in the first of its bindings.
struct Layout {
  uint32_t bindings = 0;
  VkDescriptorSetLayout arguments = VK_NULL_HANDLE;
  VkPipelineLayout pipeline = VK_NULL_HANDLE;
};

/// They are few, and last as long as their device: NVIDIA's driver takes 3 ms to make one.
class Layouts {
 public:
  const Layout& of(const Session& session, uint32_t argument_count);

 private:
  std::mutex mutex_;
  std::map<uint32_t, Layout> layouts_;
  Cleanups cleanups_;
};

}  // namespace litejet::vulkan
