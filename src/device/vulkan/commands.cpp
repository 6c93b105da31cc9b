#include "device/vulkan/commands.h"

#include <algorithm>

#include "base/integers.h"
#include "device/waiting.h"

namespace litejet::vulkan {
namespace {

VkAccessFlags writes_of(VkPipelineStageFlags stages) {
  return ((stages & kKernels) != 0 ? VK_ACCESS_SHADER_WRITE_BIT : VK_ACCESS_NONE) |
         ((stages & kCopies) != 0 ? VK_ACCESS_TRANSFER_WRITE_BIT : VK_ACCESS_NONE);
}

VkAccessFlags reads_of(VkPipelineStageFlags stages) {
  return ((stages & kKernels) != 0 ? VK_ACCESS_SHADER_READ_BIT : VK_ACCESS_NONE) |
         ((stages & kCopies) != 0 ? VK_ACCESS_TRANSFER_READ_BIT : VK_ACCESS_NONE) |
         ((stages & kHost) != 0 ? VK_ACCESS_HOST_READ_BIT : VK_ACCESS_NONE);
}

}  // namespace

CommandWriter::CommandWriter(const Session& session)
    : session_(session),
      api_(session.api),
      pool_(session.make(cleanups_, api_.vkCreateCommandPool, api_.vkDestroyCommandPool,
                         {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                          .queueFamilyIndex = session.queue_family},
                         "create a command pool")) {}

VkCommandBuffer CommandWriter::begin(bool is_repeated) {
  const VkCommandBufferAllocateInfo wanted{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_,
                                           .commandBufferCount = 1};
  check(api_.vkAllocateCommandBuffers(session_.device, &wanted, &current_), "record commands");
  VkCommandBufferBeginInfo use{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  if (is_repeated) use.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
  check(api_.vkBeginCommandBuffer(current_, &use), "record commands");
  return current_;
}

void CommandWriter::barrier(VkPipelineStageFlags before, VkPipelineStageFlags after) const {
  const VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = writes_of(before),
                               .dstAccessMask = reads_of(after) | writes_of(after)};
  api_.vkCmdPipelineBarrier(current_, before, after, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void CommandWriter::copy(const Copy& copy, std::span<const Buffer> blocks) const {
  const auto& [from, to] = copy;
  const VkBufferCopy part{static_cast<VkDeviceSize>(from.offset),
                          static_cast<VkDeviceSize>(to.offset),
                          static_cast<VkDeviceSize>(from.bytes)};
  api_.vkCmdCopyBuffer(current_, handle_of(blocks[from.block]), handle_of(blocks[to.block]), 1,
                       &part);
}

void CommandWriter::dispatch(VkPipeline pipeline, VkPipelineLayout layout,
                             VkDescriptorSet arguments, int64_t groups) const {
  api_.vkCmdBindPipeline(current_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  api_.vkCmdBindDescriptorSets(current_, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &arguments,
                               0, nullptr);
  api_.vkCmdDispatch(current_, static_cast<uint32_t>(std::min(groups, kMaxGroupsPerAxis)),
                     static_cast<uint32_t>(ceil_div(groups, kMaxGroupsPerAxis)), 1);
}

void CommandWriter::end() const { check(api_.vkEndCommandBuffer(current_), "record commands"); }

Submitter::Submitter(const Session& session)
    : session_(session),
      fence_(session.make(cleanups_, session.api.vkCreateFence, session.api.vkDestroyFence,
                          {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "create a fence")) {}

void Submitter::submit(VkFence fence) {
  const VkSubmitInfo work{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = static_cast<uint32_t>(pending_.size()),
                          .pCommandBuffers = pending_.data()};
  const std::lock_guard lock(session_.submitting);
  check(session_.api.vkQueueSubmit(session_.queue, 1, &work, fence), "submit work");
  pending_.clear();
}

void Submitter::flush() {
  if (!pending_.empty()) submit(VK_NULL_HANDLE);
}

void Submitter::finish(Wait wait) {
  const Api& api = session_.api;
  check(api.vkResetFences(session_.device, 1, &fence_), "submit work");
  submit(fence_);
  VkResult result = VK_NOT_READY;
  const auto is_done = [&] {
    return (result = api.vkGetFenceStatus(session_.device, fence_)) != VK_NOT_READY;
  };
  // A software device needs the core that spinning would take.
  if (session_.is_software || !spin_until(wait, is_done))
    result = api.vkWaitForFences(session_.device, 1, &fence_, VK_TRUE, UINT64_MAX);
  check(result, "run the kernels");
}

void Submitter::abandon() noexcept {
  pending_.clear();
  const std::lock_guard lock(session_.submitting);
  session_.api.vkQueueWaitIdle(session_.queue);
}

}  // namespace litejet::vulkan
