#include "device/vulkan/program.h"

#include <algorithm>

#include "device/joined_binaries.h"
#include "shader/spirv/module.h"

namespace litejet::vulkan {

VulkanProgram::VulkanProgram(const Session& session, const Source& source, ByteView code,
                             ByteView cached)
    : session_(session), code_(code.size() / sizeof(uint32_t)) {
  const Api& api = session.api;
  const std::span code_bytes = std::as_writable_bytes(std::span(code_));
  std::ranges::copy(code.first(code_bytes.size()), code_bytes.begin());
  const shader::spirv::Signature signature = shader::spirv::signature_of(code_);
  argument_count_ = signature.buffers;
  layout_ = layout_for(session, argument_count_);
  cache_ = session.make(cleanups_, api.vkCreatePipelineCache, api.vkDestroyPipelineCache,
                        {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                         .initialDataSize = cached.size(),
                         .pInitialData = cached.data()},
                        "create a pipeline cache");
  Cleanups temporaries;
  VkComputePipelineCreateInfo wanted{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module =
                    session.make(temporaries, api.vkCreateShaderModule, api.vkDestroyShaderModule,
                                 {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                  .codeSize = code_bytes.size(),
                                  .pCode = code_.data()},
                                 "load a kernel"),
                .pName = "main"},
      .layout = layout_->pipeline};
  if (signature.has_matrices)
    wanted.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  const VkResult result =
      api.vkCreateComputePipelines(session.device, cache_, 1, &wanted, nullptr, &pipeline_);
  // Drivers give any error for a kernel that needs too many registers, lack of memory included.
  if (result != VK_SUCCESS)
    throw RefusedKernel(describe_failure(result, text("compile kernel {}", source.name)), source);
  cleanups_.add([this] { session_.api.vkDestroyPipeline(session_.device, pipeline_, nullptr); });
}

Bytes VulkanProgram::binary() const {
  size_t size = 0;
  const auto get = [&](void* data) {
    check(session_.api.vkGetPipelineCacheData(session_.device, cache_, &size, data),
          "save a program");
  };
  get(nullptr);
  Bytes cached(size);
  get(cached.data());
  return joined(std::as_bytes(std::span(code_)), std::span(cached).first(size));
}

std::shared_ptr<Program> VulkanProgram::load(const Session& session, const Source& source,
                                             ByteView binary) {
  const auto [code, rest] = split_joined(binary);
  // The copy is aligned, as the header that the driver reads from it must be.
  const Bytes cached(rest.begin(), rest.end());
  return std::make_shared<VulkanProgram>(session, source, code, cached);
}

}  // namespace litejet::vulkan
