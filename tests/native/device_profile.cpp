#include "device_profile.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <GLES3/gl31.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <utility>

#include "base/json.h"
#include "base/text.h"

namespace device_profile {
namespace {

using litejet::Json;

const Json& profile() {
  static const char* const given = std::getenv("TEST_DEVICE_PROFILE");
  static const auto* const parsed = new Json(Json::parse(given != nullptr ? given : "{}"));
  return *parsed;
}

struct Call {
  const Arguments& arguments;
  const Driver& driver;

  template <typename T>
  T* at(size_t position) const {
    return reinterpret_cast<T*>(arguments.at(position));
  }
  uint32_t number(size_t position) const { return static_cast<uint32_t>(arguments.at(position)); }
  Word pass() const { return driver(arguments); }
  Word pass_with(size_t position, const void* other) const {
    Arguments changed = arguments;
    changed.at(position) = reinterpret_cast<Word>(other);
    return driver(changed);
  }
};

/// A real device can stand in only for less.
template <typename T>
void lower(T& value, const char* key) {
  value = std::min(value, profile().value(key, value));
}

/// The real name stays, for the sake of its quirks.
std::string renamed(const char* real) {
  return profile().contains("name")
             ? litejet::text("{} on {}", profile()["name"].get<std::string>(), real)
             : real;
}

size_t kernel_threads() { return profile().value("kernelThreads", SIZE_MAX); }

void describe(VkPhysicalDeviceProperties& device) {
  const std::string name = renamed(device.deviceName);
  std::ranges::copy(std::span(name.c_str(), name.size() + 1), device.deviceName);
  device.deviceType = profile().value("deviceType", device.deviceType);
  lower(device.apiVersion, "apiVersion");
  lower(device.limits.maxComputeWorkGroupInvocations, "maxComputeWorkGroupInvocations");
  lower(device.limits.maxComputeSharedMemorySize, "maxComputeSharedMemorySize");
  lower(device.limits.maxPerStageDescriptorStorageBuffers, "maxPerStageDescriptorStorageBuffers");
  lower(device.limits.maxStorageBufferRange, "maxStorageBufferRange");
}

Word vulkan_properties(const Call& call) {
  call.pass();
  describe(*call.at<VkPhysicalDeviceProperties>(1));
  return 0;
}

Word vulkan_chained_properties(const Call& call) {
  call.pass();
  describe(call.at<VkPhysicalDeviceProperties2>(1)->properties);
  return 0;
}

Word vulkan_extensions(const Call& call) {
  const Word result = call.pass();
  if (call.arguments[3] == 0 || !profile().contains("extensions")) return result;
  const std::span all(call.at<VkExtensionProperties>(3), *call.at<uint32_t>(2));
  const auto hidden = std::ranges::remove_if(all, [](const VkExtensionProperties& extension) {
    const Json& kept = profile()["extensions"];
    return std::count(kept.begin(), kept.end(), std::string(extension.extensionName)) == 0;
  });
  *call.at<uint32_t>(2) -= static_cast<uint32_t>(hidden.size());
  return result;
}

/// The host has a copy of what it maps, which it must flush and invalidate.
struct Allocation {
  VkMemoryPropertyFlags flags = 0;
  std::vector<std::byte> hosts;
  void* devices = nullptr;
};

Allocation& allocation(VkDeviceMemory memory) {
  static auto* const mutex = new std::mutex;
  static auto* const all = new std::map<VkDeviceMemory, Allocation>;
  const std::lock_guard lock(*mutex);
  return (*all)[memory];
}

Word vulkan_memory_types(const Call& call) {
  call.pass();
  auto& memory = *call.at<VkPhysicalDeviceMemoryProperties>(1);
  memory.memoryTypeCount = 0;
  for (const Json& flags : profile()["memoryTypes"])
    memory.memoryTypes[memory.memoryTypeCount++] = {flags.get<VkMemoryPropertyFlags>(), 0};
  return 0;
}

Word vulkan_requirements(const Call& call) {
  call.pass();
  call.at<VkMemoryRequirements>(2)->memoryTypeBits = UINT32_MAX;
  return 0;
}

Word vulkan_allocate(const Call& call) {
  VkMemoryAllocateInfo wanted = *call.at<VkMemoryAllocateInfo>(1);
  const Json& flags = profile()["memoryTypes"].at(std::exchange(wanted.memoryTypeIndex, 0));
  const Word result = call.pass_with(1, &wanted);
  allocation(*call.at<VkDeviceMemory>(3)) = {flags.get<VkMemoryPropertyFlags>(),
                                             std::vector<std::byte>(wanted.allocationSize)};
  return result;
}

Word vulkan_map(const Call& call) {
  Allocation& memory = allocation(call.at<VkDeviceMemory_T>(1));
  if ((memory.flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) == 0) return VK_ERROR_MEMORY_MAP_FAILED;
  const Word result = call.pass();
  if ((memory.flags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0)
    memory.devices = std::exchange(*call.at<void*>(5), memory.hosts.data());
  return result;
}

Word vulkan_flush(const Call& call) {
  const Allocation& memory = allocation(call.at<VkMappedMemoryRange>(2)->memory);
  std::memcpy(memory.devices, memory.hosts.data(), memory.hosts.size());
  return call.pass();
}

Word vulkan_invalidate(const Call& call) {
  Allocation& memory = allocation(call.at<VkMappedMemoryRange>(2)->memory);
  std::memcpy(memory.hosts.data(), memory.devices, memory.hosts.size());
  return call.pass();
}

thread_local bool is_module_refused = false;

Word vulkan_module(const Call& call) {
  VkShaderModuleCreateInfo given = *call.at<VkShaderModuleCreateInfo>(1);
  std::vector<uint32_t> code(given.pCode, given.pCode + given.codeSize / 4);
  is_module_refused = false;
  for (size_t i = 5; i < code.size(); i += code[i] >> 16) {
    const uint32_t op = code[i] & spv::OpCodeMask;
    const bool is_size = op == spv::OpExecutionMode && code[i + 2] == spv::ExecutionModeLocalSize;
    if ((is_size && code[i + 3] > kernel_threads()) || profile().value("refuses", 0U) == op)
      is_module_refused = true;
    if (profile().contains("mistakes") && profile()["mistakes"][0] == op)
      code[i] += profile()["mistakes"][1].get<uint32_t>() - op;
  }
  given.pCode = code.data();
  return call.pass_with(1, &given);
}

Word vulkan_pipeline(const Call& call) {
  return is_module_refused ? Word{VK_ERROR_UNKNOWN} : call.pass();
}

Word vulkan_features(const Call& call) {
  call.pass();
  for (auto* link = call.at<VkBaseOutStructure>(1); link != nullptr; link = link->pNext) {
    if (link->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES) continue;
    lower(reinterpret_cast<VkPhysicalDevice16BitStorageFeatures*>(link)->storageBuffer16BitAccess,
          "storageBuffer16BitAccess");
  }
  return 0;
}

Word opencl_device(const Call& call) {
  const char* const key = call.number(1) == CL_DEVICE_PROFILE      ? "CL_DEVICE_PROFILE"
                          : call.number(1) == CL_DEVICE_EXTENSIONS ? "CL_DEVICE_EXTENSIONS"
                                                                   : "";
  if (!profile().contains(key)) return call.pass();
  const auto answer = profile()[key].get<std::string>();
  if (call.arguments[3] != 0) std::memcpy(call.at<char>(3), answer.c_str(), answer.size() + 1);
  if (call.arguments[4] != 0) *call.at<size_t>(4) = answer.size() + 1;
  return CL_SUCCESS;
}

Word opencl_source(const Call& call) {
  const std::string source = profile().value("prelude", "") + *call.at<const char*>(2);
  const char* const code = source.c_str();
  return call.pass_with(2, static_cast<const void*>(&code));
}

Word opencl_kernel_limit(const Call& call) {
  const Word result = call.pass();
  if (call.number(2) == CL_KERNEL_WORK_GROUP_SIZE) lower(*call.at<size_t>(4), "kernelThreads");
  return result;
}

Word opencl_launch(const Call& call) {
  return *call.at<size_t>(5) > kernel_threads() ? CL_INVALID_WORK_GROUP_SIZE : call.pass();
}

Word opengl_name(const Call& call) {
  const Word real = call.pass();
  if (call.number(0) != GL_RENDERER || real == 0) return real;
  thread_local std::string name;
  name = renamed(reinterpret_cast<const char*>(real));
  return reinterpret_cast<Word>(name.c_str());
}

Word opengl_precision(const Call& call) {
  call.pass();
  lower(*call.at<GLint>(3), "mediumFloatBits");
  return 0;
}

struct Change {
  std::string_view function;
  Word (*make)(const Call&);
  bool is_of_memory = false;
};

constexpr auto kChanges = std::to_array<Change>({
    {"vkGetPhysicalDeviceProperties", vulkan_properties},
    {"vkGetPhysicalDeviceProperties2", vulkan_chained_properties},
    {"vkGetPhysicalDeviceFeatures2", vulkan_features},
    {"vkEnumerateDeviceExtensionProperties", vulkan_extensions},
    {"vkGetPhysicalDeviceMemoryProperties", vulkan_memory_types, true},
    {"vkGetBufferMemoryRequirements", vulkan_requirements, true},
    {"vkAllocateMemory", vulkan_allocate, true},
    {"vkMapMemory", vulkan_map, true},
    {"vkFlushMappedMemoryRanges", vulkan_flush, true},
    {"vkInvalidateMappedMemoryRanges", vulkan_invalidate, true},
    {"vkCreateShaderModule", vulkan_module},
    {"vkCreateComputePipelines", vulkan_pipeline},
    {"clGetDeviceInfo", opencl_device},
    {"clCreateProgramWithSource", opencl_source},
    {"clGetKernelWorkGroupInfo", opencl_kernel_limit},
    {"clEnqueueNDRangeKernel", opencl_launch},
    {"glGetString", opengl_name},
    {"glGetShaderPrecisionFormat", opengl_precision},
});

}  // namespace

Word call(std::string_view name, const Arguments& arguments, const Driver& driver) {
  if (profile().empty()) return driver(arguments);
  const auto* const change = std::ranges::find(kChanges, name, &Change::function);
  if (change == kChanges.end() || (change->is_of_memory && !profile().contains("memoryTypes")))
    return driver(arguments);
  return change->make({arguments, driver});
}

}  // namespace device_profile
