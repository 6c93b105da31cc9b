#include "device/vulkan/command_list.h"

#include <algorithm>

#include "device/dependencies.h"
#include "device/replay.h"
#include "device/vulkan/program.h"

namespace litejet::vulkan {
namespace {

const VulkanProgram& program_of(const Dispatch& kernel, const Programs& programs) {
  return static_cast<const VulkanProgram&>(*programs[kernel.program]);
}

}  // namespace

CommandList::CommandList(const Session& session, const Commands& commands, const Programs& programs)
    : session_(session),
      blocks_(commands.blocks),
      writer_(session),
      needs_barrier_(find_barriers(commands.dispatches)) {
  write_arguments(commands, programs);
  opening_ = writer_.begin();
  for (const Copy& copy : commands.copies_in) writer_.copy(copy, blocks_);
  if (!commands.copies_in.empty()) writer_.barrier(kCopies, kKernels | kCopies);
  write_dispatches(commands.dispatches, programs, false);
  if (commands.dispatches.back().is_loop()) closing_ = begin_next(false);
  if (!commands.copies_out.empty()) writer_.barrier(kKernels, kCopies);
  for (const Copy& copy : commands.copies_out) writer_.copy(copy, blocks_);
  writer_.barrier(kKernels | kCopies, kKernels | kCopies | kHost);
  writer_.end();
}

bool CommandList::is_for(std::span<const Buffer> bound) const {
  return std::ranges::equal(bound, std::span(blocks_).first(bound.size()), {}, &Buffer::serial,
                            &Buffer::serial);
}

void CommandList::write_arguments(const Commands& commands, const Programs& programs) {
  const Api& api = session_.api;
  const std::vector<const Dispatch*> kernels = kernels_of(commands.dispatches);
  std::vector<VkDescriptorSetLayout> layouts;
  std::vector<VkDescriptorBufferInfo> buffers;
  uint32_t bindings = 0;
  for (const Dispatch* kernel : kernels) {
    const VulkanProgram& program = program_of(*kernel, programs);
    require(program.argument_count() == kernel->arguments.size(), "a kernel is for other buffers");
    layouts.push_back(program.layout().arguments);
    bindings += program.layout().bindings;
    for (const auto& [block, offset, bytes] : kernel->arguments) {
      buffers.push_back({handle_of(blocks_[block]), static_cast<VkDeviceSize>(offset),
                         static_cast<VkDeviceSize>(bytes)});
    }
  }
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, bindings};
  const VkDescriptorSetAllocateInfo wanted{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool =
          session_.make(cleanups_, api.vkCreateDescriptorPool, api.vkDestroyDescriptorPool,
                        {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                         .maxSets = static_cast<uint32_t>(kernels.size()),
                         .poolSizeCount = 1,
                         .pPoolSizes = &size},
                        "bind buffers"),
      .descriptorSetCount = static_cast<uint32_t>(kernels.size()),
      .pSetLayouts = layouts.data()};
  arguments_.resize(kernels.size());
  check(api.vkAllocateDescriptorSets(session_.device, &wanted, arguments_.data()), "bind buffers");
  std::vector<VkWriteDescriptorSet> writes;
  // A binding that a kernel does not declare needs no buffer.
  for (size_t i = 0; i < kernels.size(); ++i) {
    for (uint32_t binding = 0; binding < kernels[i]->arguments.size(); ++binding) {
      writes.push_back({.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                        .dstSet = arguments_[i],
                        .dstBinding = binding,
                        .descriptorCount = 1,
                        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                        .pBufferInfo = &buffers[writes.size()]});
    }
  }
  api.vkUpdateDescriptorSets(session_.device, static_cast<uint32_t>(writes.size()), writes.data(),
                             0, nullptr);
}

VkCommandBuffer CommandList::begin_next(bool is_repeated) {
  writer_.end();
  return writer_.begin(is_repeated);
}

void CommandList::write_dispatches(const std::vector<Dispatch>& dispatches,
                                   const Programs& programs, bool is_repeated) {
  bool follows_a_turn = is_repeated;
  Piece piece;
  for (const Dispatch& dispatch : dispatches) {
    if (dispatch.is_loop()) {
      write_dispatches(dispatch.body, programs, true);
    } else {
      const size_t kernel = starts_.size();
      const bool starts = piece.is_ended_by(dispatch) || follows_a_turn;
      starts_.push_back(starts ? begin_next(is_repeated) : VK_NULL_HANDLE);
      if (needs_barrier_[kernel]) writer_.barrier(kKernels, kKernels);
      const VulkanProgram& program = program_of(dispatch, programs);
      writer_.dispatch(program.pipeline(), program.layout().pipeline, arguments_[kernel],
                       dispatch.groups);
    }
    follows_a_turn = dispatch.is_loop();
  }
}

VkCommandBuffer CommandList::reading(const Region& region, size_t block) {
  for (const auto& [known, commands] : readings_) {
    if (known == region) return commands;
  }
  VkCommandBuffer commands = writer_.begin();
  writer_.barrier(kKernels, kCopies);
  writer_.copy({{region.block, region.offset, sizeof(int32_t)}, {block}}, blocks_);
  writer_.barrier(kCopies, kKernels | kCopies | kHost);
  writer_.end();
  return readings_.emplace_back(region, commands).second;
}

}  // namespace litejet::vulkan
