#pragma once

#include <map>
#include <mutex>

#include "device/cleanups.h"
#include "device/vulkan/api.h"

namespace litejet::vulkan {

struct Session;

/// Of a kernel whose arguments are that many storage buffers.
struct Layout {
  uint32_t argument_count = 0;
  VkDescriptorSetLayout arguments = VK_NULL_HANDLE;
  VkPipelineLayout pipeline = VK_NULL_HANDLE;
};

/// They last as long as their device: while it has none, NVIDIA's driver takes 6 ms to make one.
class Layouts {
 public:
  const Layout& of(const Session& session, uint32_t argument_count);

 private:
  std::mutex mutex_;
  std::map<uint32_t, Layout> layouts_;
  Cleanups cleanups_;
};

}  // namespace litejet::vulkan
