#pragma once

#include "device/vulkan/session.h"

namespace litejet::vulkan {

/// Where memory is quickest. The host's is always mapped, and the device's if all of it can be.
enum class Side : uint8_t { Host, Device };

class VulkanMemory final : public Memory {
 public:
  VulkanMemory(const Session& session, int64_t bytes, Side side);

  void write(ByteView bytes) override;
  void read(std::span<std::byte> bytes) override;

  /// Of mapped memory: these come after the host's writes, and before its reads.
  void publish() const;
  void refresh() const;

 private:
  Courier& courier();

  const Session& session_;
  Side side_;
  Cleanups cleanups_;
  VkMappedMemoryRange whole_{.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, .size = VK_WHOLE_SIZE};
  VkMemoryPropertyFlags flags_ = 0;
  std::shared_ptr<Courier> courier_;
};

/// Whether the CPU reads the device's mapped memory at full speed. Uncached, it is slower than
/// having the device copy it.
bool is_quick_to_read(const Session& session);

}  // namespace litejet::vulkan
