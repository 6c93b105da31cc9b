// What a physical device offers, and how much of it a logical one gets.
#pragma once

#include <set>

#include "device/device.h"
#include "device/vulkan/api.h"

namespace litejet::vulkan {

DeviceInfo describe_device(const Api& api, VkPhysicalDevice physical, int index);

class Offer {
 public:
  /// Throws if the device is older than Vulkan 1.1.
  Offer(const Api& api, VkInstance instance, VkPhysicalDevice physical);
  Offer(const Offer&) = delete;
  Offer& operator=(const Offer&) = delete;
  ~Offer() = default;

  /// Whether the CPU and the device have the same memory.
  bool is_integrated() const;
  /// A family that only computes if there is one, since its work runs beside the display's.
  uint32_t queue_family() const;
  /// With one queue, and all the features that Litejet uses.
  VkDevice create_device() const;
  /// Of a device that has those of the LITEJET_VULKAN_ features that are in `enabled`.
  Capabilities capabilities(uint32_t enabled) const;

 private:
  /// From VK_KHR_cooperative_matrix, which is newer than Debian 12's headers.
  struct MatrixFeatures {
    VkStructureType type = static_cast<VkStructureType>(1000506000);
    void* pNext = nullptr;
    VkBool32 has_matrices = VK_FALSE;
    VkBool32 has_robust_access = VK_FALSE;
  };

  bool has(const char* extension) const { return extensions_.contains(extension); }
  void read_properties();
  void read_features();
  int compute_units() const;
  int subgroup_size() const;
  bool rounds_halves() const;
  bool has_matrix_tiles() const;

  const Api& api_;
  VkInstance instance_;
  VkPhysicalDevice physical_;
  std::set<std::string> extensions_;
  std::vector<const char*> used_extensions_;

  VkPhysicalDeviceProperties2 properties_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceMaintenance3Properties allocations_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroups_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceFloatControlsProperties floats_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia_cores_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCorePropertiesAMD amd_cores_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD};

  VkPhysicalDeviceFeatures2 features_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceShaderFloat16Int8Features narrow_types_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES};
  VkPhysicalDevice16BitStorageFeatures half_storage_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES};
  VkPhysicalDevice8BitStorageFeatures byte_storage_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dots_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES};
  VkPhysicalDeviceSubgroupSizeControlFeatures whole_subgroups_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
  VkPhysicalDeviceVulkanMemoryModelFeatures memory_model_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES};
  MatrixFeatures matrices_;
};

}  // namespace litejet::vulkan
