#pragma once

#include "device/vulkan/commands.h"

namespace litejet::vulkan {

/// A recording's copies and dispatches, written once for one set of buffers. They are in one
/// command buffer, unless the host must step in: at the ends of a loop's body, and of a piece of
/// long work.
class CommandList {
 public:
  /// Leaves out the uploads and downloads.
  CommandList(const Session& session, const Commands& commands, const Programs& programs);

  bool is_for(std::span<const Buffer> bound) const;

  /// Each of these is null where its commands are part of an earlier one.
  VkCommandBuffer opening() const { return opening_; }
  VkCommandBuffer starting_at(size_t kernel) const { return starts_[kernel]; }
  VkCommandBuffer closing() const { return closing_; }

  /// Shows the host the first word of a region, at the start of a block. Written at its first use.
  VkCommandBuffer reading(const Region& region, size_t block);

 private:
  void write_arguments(const Commands& commands, const Programs& programs);
  void write_dispatches(const std::vector<Dispatch>& dispatches, const Programs& programs,
                        bool is_repeated);
  VkCommandBuffer begin_next(bool is_repeated);

  const Session& session_;
  std::vector<Buffer> blocks_;
  Cleanups cleanups_;
  CommandWriter writer_;
  std::vector<bool> needs_barrier_;
  std::vector<VkDescriptorSet> arguments_;
  VkCommandBuffer opening_ = VK_NULL_HANDLE;
  std::vector<VkCommandBuffer> starts_;
  VkCommandBuffer closing_ = VK_NULL_HANDLE;
  std::vector<std::pair<Region, VkCommandBuffer>> readings_;
};

}  // namespace litejet::vulkan
