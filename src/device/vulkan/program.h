#pragma once

#include "device/vulkan/layouts.h"

namespace litejet::vulkan {

/// A pipeline, with a pipeline cache of its own, so that any set of programs can be stored.
class VulkanProgram final : public Program {
 public:
  VulkanProgram(const Session& session, const Source& source, ByteView code, ByteView cached);

  static std::shared_ptr<Program> load(const Session& session, const Source& source,
                                       ByteView binary);
  /// The size of the SPIR-V, that, and the driver's cache.
  Bytes binary() const;

  const Layout& layout() const { return *layout_; }
  VkPipeline pipeline() const { return pipeline_; }
  size_t argument_count() const { return argument_count_; }

 private:
  const Session& session_;
  std::vector<uint32_t> code_;
  uint32_t argument_count_ = 0;
  std::shared_ptr<const Layout> layout_;
  Cleanups cleanups_;
  VkPipelineCache cache_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
};

}  // namespace litejet::vulkan
