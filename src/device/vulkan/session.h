#pragma once

#include <map>
#include <mutex>

#include "device/cleanups.h"
#include "device/device.h"
#include "device/vulkan/api.h"

namespace litejet::vulkan {

class Courier;
struct Layout;

/// An open device, as its memory, programs and recordings see it.
struct Session {
  const Api& api;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  uint32_t queue_family = 0;
  uint32_t max_buffers = 0;  ///< Of one kernel
  bool is_software = false;
  bool is_integrated = false;
  VkPhysicalDeviceMemoryProperties memory{};
  mutable std::mutex submitting;
  mutable std::mutex transferring;
  /// Shared by the memory that has needed it, and released with the last of that.
  mutable std::weak_ptr<Courier> courier;
  mutable std::mutex laying_out;
  mutable std::map<uint32_t, std::weak_ptr<const Layout>> layouts;  ///< By their bindings

  /// Calls a vkCreate function, and leaves the result for `owner` to destroy.
  template <typename Info, typename Handle>
  Handle make(Cleanups& owner,
              VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info,
              const char* action) const {
    Handle made = VK_NULL_HANDLE;
    check(create(device, &info, nullptr, &made), action);
    owner.add([this, destroy, made] { destroy(device, made, nullptr); });
    return made;
  }
};

inline VkBuffer handle_of(const Buffer& buffer) {
  return reinterpret_cast<VkBuffer>(buffer.handle);
}

}  // namespace litejet::vulkan
