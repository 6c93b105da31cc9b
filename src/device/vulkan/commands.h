// Writing command buffers, and submitting them.
#pragma once

#include "device/vulkan/session.h"

namespace litejet::vulkan {

/// Who uses memory, on either side of a barrier. These may be combined.
inline constexpr VkPipelineStageFlags kKernels = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
inline constexpr VkPipelineStageFlags kCopies = VK_PIPELINE_STAGE_TRANSFER_BIT;
inline constexpr VkPipelineStageFlags kHost = VK_PIPELINE_STAGE_HOST_BIT;

/// Writes command buffers one after another, and owns them.
class CommandWriter {
 public:
  explicit CommandWriter(const Session& session);

  /// A repeated one may be submitted again before it has finished.
  VkCommandBuffer begin(bool is_repeated = false);
  void barrier(VkPipelineStageFlags before, VkPipelineStageFlags after) const;
  void copy(const Copy& copy, std::span<const Buffer> blocks) const;
  void dispatch(VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet arguments,
                int64_t groups) const;
  void end() const;

 private:
  const Session& session_;
  const Api& api_;
  Cleanups cleanups_;
  VkCommandPool pool_;
  VkCommandBuffer current_ = VK_NULL_HANDLE;
};

/// One thread's way to the device's queue.
class Submitter {
 public:
  explicit Submitter(const Session& session);

  void add(VkCommandBuffer commands) { pending_.push_back(commands); }
  /// Submits what has been added.
  void flush();
  /// The same, and waits for all that has been submitted.
  void finish(Wait wait);
  /// After a failure: drops what has been added, and waits for the rest.
  void abandon() noexcept;

 private:
  void submit(VkFence fence);

  const Session& session_;
  Cleanups cleanups_;
  VkFence fence_;
  std::vector<VkCommandBuffer> pending_;
};

}  // namespace litejet::vulkan
