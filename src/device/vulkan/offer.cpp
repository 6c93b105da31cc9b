#include "device/vulkan/offer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "litejet/litejet.h"

namespace litejet::vulkan {
namespace {

/// From VK_KHR_cooperative_matrix. Its types and scopes have the numbers of NVIDIA's older ones.
struct MatrixShape {
  VkStructureType type = static_cast<VkStructureType>(1000506001);
  void* next = nullptr;
  std::array<uint32_t, 3> sizes{};           ///< Rows, columns and depth
  std::array<VkComponentTypeNV, 4> types{};  ///< Left, right, addend and result
  VkBool32 saturates = VK_FALSE;
  VkScopeNV scope{};
};

/// Up to here a kernel writes results across the bus, as on CUDA.
constexpr int64_t kMaxHostWriteBytes = int64_t{256} * 1024;

std::set<std::string> extensions_of(const Api& api, VkPhysicalDevice physical) {
  const auto query = [&](uint32_t* count, VkExtensionProperties* entries) {
    return api.vkEnumerateDeviceExtensionProperties(physical, nullptr, count, entries);
  };
  std::set<std::string> names;
  for (const auto& extension : list<VkExtensionProperties>(query, "list its extensions"))
    names.emplace(extension.extensionName);
  return names;
}

VkPhysicalDeviceProperties properties_of(const Api& api, VkPhysicalDevice physical) {
  VkPhysicalDeviceProperties properties{};
  api.vkGetPhysicalDeviceProperties(physical, &properties);
  return properties;
}

std::string version_of(const VkPhysicalDeviceProperties& device) {
  return text("Vulkan {}.{}.{}", VK_API_VERSION_MAJOR(device.apiVersion),
              VK_API_VERSION_MINOR(device.apiVersion), VK_API_VERSION_PATCH(device.apiVersion));
}

template <typename Head, typename Link>
void chain(Head& head, Link& link) {
  link.pNext = std::exchange(head.pNext, &link);
}

}  // namespace

DeviceInfo describe_device(const Api& api, VkPhysicalDevice physical, int index) {
  const VkPhysicalDeviceProperties device = properties_of(api, physical);
  std::string driver = version_of(device);
  if (device.apiVersion >= VK_API_VERSION_1_1 &&
      extensions_of(api, physical).contains(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) {
    VkPhysicalDeviceDriverProperties named{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &named};
    api.vkGetPhysicalDeviceProperties2(physical, &all);
    driver += text(" {} {}", named.driverName, named.driverInfo);
  }
  return {Backend::Vulkan, index, device.deviceName,
          text("{} ({:#x})", driver, device.driverVersion),
          device.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU};
}

Offer::Offer(const Api& api, VkInstance instance, VkPhysicalDevice physical)
    : api_(api),
      instance_(instance),
      physical_(physical),
      extensions_(extensions_of(api, physical)) {
  const VkPhysicalDeviceProperties device = properties_of(api, physical);
  require(device.apiVersion >= VK_API_VERSION_1_1, "it offers {}, and 1.1 is needed",
          version_of(device));
  read_properties();
  read_features();
}

void Offer::read_properties() {
  chain(properties_, allocations_);
  chain(properties_, subgroups_);
  if (has(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) chain(properties_, subgroup_sizes_);
  if (has(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) chain(properties_, nvidia_cores_);
  if (has(VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME)) chain(properties_, amd_cores_);
  if (has(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME)) {
    chain(properties_, floats_);
    used_extensions_.push_back(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
  }
  api_.vkGetPhysicalDeviceProperties2(physical_, &properties_);
}

void Offer::read_features() {
  const auto use = [&](const char* extension, auto& features) {
    if (!has(extension)) return;
    used_extensions_.push_back(extension);
    chain(features_, features);
  };
  chain(features_, half_storage_);
  use(VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME, narrow_types_);
  use(VK_KHR_8BIT_STORAGE_EXTENSION_NAME, byte_storage_);
  use(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME, dots_);
  use(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, whole_subgroups_);
  use(VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME, memory_model_);
  use("VK_KHR_cooperative_matrix", matrices_);
  api_.vkGetPhysicalDeviceFeatures2(physical_, &features_);
  // Checks of bounds would slow every access.
  features_.features = {};
  matrices_.has_robust_access = VK_FALSE;
}

bool Offer::is_integrated() const {
  const VkPhysicalDeviceType type = properties_.properties.deviceType;
  return type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU || type == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

uint32_t Offer::queue_family() const {
  const auto query = [&](uint32_t* count, VkQueueFamilyProperties* entries) {
    api_.vkGetPhysicalDeviceQueueFamilyProperties(physical_, count, entries);
    return VK_SUCCESS;
  };
  const auto families = list<VkQueueFamilyProperties>(query, "list its queues");
  for (const VkQueueFlags unwanted : {VkQueueFlags{VK_QUEUE_GRAPHICS_BIT}, VkQueueFlags{}}) {
    for (uint32_t i = 0; i < families.size(); ++i) {
      if ((families[i].queueFlags & (VK_QUEUE_COMPUTE_BIT | unwanted)) == VK_QUEUE_COMPUTE_BIT)
        return i;
    }
  }
  fail("it has no queue that computes");
}

VkDevice Offer::create_device() const {
  const float priority = 0.5;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = queue_family(),
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo wanted{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features_,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<uint32_t>(used_extensions_.size()),
      .ppEnabledExtensionNames = used_extensions_.data()};
  VkDevice device = VK_NULL_HANDLE;
  check(api_.vkCreateDevice(physical_, &wanted, nullptr, &device), "open the device");
  return device;
}

/// Core Vulkan cannot tell the size of a GPU.
int Offer::compute_units() const {
  const uint32_t told = nvidia_cores_.shaderSMCount + amd_cores_.shaderEngineCount *
                                                          amd_cores_.shaderArraysPerEngineCount *
                                                          amd_cores_.computeUnitsPerShaderArray;
  if (told > 0) return static_cast<int>(told);
  return is_integrated() ? Capabilities().compute_units : 32;
}

/// Where the driver chooses for each kernel, the least: exchanges within that suit any larger.
int Offer::subgroup_size() const {
  if ((subgroups_.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0 ||
      (subgroups_.supportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) == 0)
    return 1;
  const uint32_t least = subgroup_sizes_.minSubgroupSize;
  return static_cast<int>(least > 0 ? least : subgroups_.subgroupSize);
}

bool Offer::rounds_halves() const {
  return floats_.shaderRoundingModeRTEFloat16 != 0 &&
         floats_.shaderSignedZeroInfNanPreserveFloat16 != 0 &&
         floats_.roundingModeIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
}

bool Offer::has_matrix_tiles() const {
  if (matrices_.has_matrices == 0 || memory_model_.vulkanMemoryModel == 0 ||
      whole_subgroups_.computeFullSubgroups == 0 || narrow_types_.shaderFloat16 == 0 ||
      narrow_types_.shaderInt8 == 0 || subgroup_size() != 32 || subgroups_.subgroupSize != 32)
    return false;
  const auto get = reinterpret_cast<VkResult (*)(VkPhysicalDevice, uint32_t*, MatrixShape*)>(
      api_.vkGetInstanceProcAddr(instance_, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  if (get == nullptr) return false;
  const auto shapes = list<MatrixShape>(
      [&](uint32_t* count, MatrixShape* entries) { return get(physical_, count, entries); },
      "list its matrices");
  const auto multiplies = [&](uint32_t depth, VkComponentTypeNV factor, VkComponentTypeNV sum) {
    return std::ranges::any_of(shapes, [&](const MatrixShape& shape) {
      return shape.sizes == std::array{16U, 8U, depth} &&
             shape.types == std::array{factor, factor, sum, sum} && shape.saturates == 0 &&
             shape.scope == VK_SCOPE_SUBGROUP_NV;
    });
  };
  return multiplies(16, VK_COMPONENT_TYPE_FLOAT16_NV, VK_COMPONENT_TYPE_FLOAT32_NV) &&
         multiplies(32, VK_COMPONENT_TYPE_SINT8_NV, VK_COMPONENT_TYPE_SINT32_NV);
}

Capabilities Offer::capabilities(uint32_t enabled) const {
  const VkPhysicalDeviceLimits& limits = properties_.properties.limits;
  const auto uses = [&](uint32_t feature, VkBool32 is_offered) {
    return (enabled & feature) != 0 && is_offered != 0;
  };
  const bool is_exact =
      uses(LITEJET_VULKAN_FLOAT_CONTROLS, floats_.shaderSignedZeroInfNanPreserveFloat32);
  const bool has_halves = uses(LITEJET_VULKAN_FLOAT16, narrow_types_.shaderFloat16);
  return {
      .dialect = Dialect::SpirV,
      // A small GPU spills registers in a larger work group.
      .max_threads = static_cast<int>(
          std::min({limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0],
                    is_integrated() ? 256U : 1024U})),
      .max_shared_bytes = static_cast<int>(std::min(limits.maxComputeSharedMemorySize, 1U << 20)),
      .max_buffers = static_cast<int>(std::min({limits.maxPerStageDescriptorStorageBuffers,
                                                limits.maxDescriptorSetStorageBuffers, 32U})),
      .max_buffer_bytes = static_cast<int64_t>(std::min<VkDeviceSize>(
          {limits.maxStorageBufferRange, allocations_.maxMemoryAllocationSize, 1U << 31})),
      .compute_units = compute_units(),
      .dispatch_cycles = 4000,  // a barrier, with no call of the driver
      .subgroup_size = subgroup_size(),
      .exact_arithmetic = is_exact,
      .bounds_keep_nan = is_exact,
      .rounds_halves = is_exact && has_halves && rounds_halves(),
      .narrow_stores =
          uses(LITEJET_VULKAN_NARROW_STORAGE,
               half_storage_.storageBuffer16BitAccess & byte_storage_.storageBuffer8BitAccess),
      .half_arithmetic = has_halves,
      .byte_dot = uses(LITEJET_VULKAN_DOT_PRODUCT, dots_.shaderIntegerDotProduct),
      .rough_exp2 = is_exact && has_matrix_tiles(),
      .matrix_tiles = (enabled & LITEJET_VULKAN_COOPERATIVE_MATRIX) != 0 && has_matrix_tiles(),
      .runs_on_cpu = properties_.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
      .max_host_write_bytes = is_integrated() ? INT32_MAX : kMaxHostWriteBytes};
}

}  // namespace litejet::vulkan
