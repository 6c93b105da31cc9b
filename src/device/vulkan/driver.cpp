#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "device/adoption.h"
#include "device/process.h"
#include "device/quirks.h"
#include "device/vulkan/memory.h"
#include "device/vulkan/offer.h"
#include "device/vulkan/program.h"
#include "device/vulkan/recording.h"

namespace litejet {
namespace vulkan {
namespace {

class VulkanDevice final : public Device {
 public:
  /// Makes a logical device, unless `given` has the caller's.
  VulkanDevice(const Api& api, const CallersContext& given, int index) : session_{api} {
    auto* const physical = static_cast<VkPhysicalDevice>(given.physical_device);
    const Offer offer(api, static_cast<VkInstance>(given.parent), physical);
    info_ = describe_device(api, physical, index);
    const bool is_own = given.context == nullptr;
    capabilities_ = offer.capabilities(is_own ? UINT32_MAX : given.features);
    apply_quirks(info_, capabilities_);
    session_.max_buffers = static_cast<uint32_t>(capabilities_.max_buffers);
    session_.is_software = info_.is_software;
    session_.is_integrated = offer.is_integrated();
    api.vkGetPhysicalDeviceMemoryProperties(physical, &session_.memory);
    session_.queue_family = is_own ? offer.queue_family() : given.queue_family;
    session_.device = is_own ? offer.create_device() : static_cast<VkDevice>(given.context);
    api.vkGetDeviceQueue(session_.device, session_.queue_family, given.queue_index,
                         &session_.queue);
    if (is_own) cut_exit_short_after_fork();
    is_callers_ = !is_own;
  }

  const DeviceInfo& info() const override { return info_; }

  Programs compile(std::span<const Source> sources) override {
    Programs programs(sources.size());
    parallel_for(sources.size(), [&](size_t i) {
      programs[i] = std::make_shared<VulkanProgram>(session_, sources[i], bytes_of(sources[i].code),
                                                    ByteView());
    });
    return programs;
  }

  std::vector<Bytes> save(const Programs& programs) override {
    std::vector<Bytes> binaries;
    for (const auto& program : programs)
      binaries.push_back(static_cast<const VulkanProgram&>(*program).binary());
    return binaries;
  }

  Programs load(std::span<const Source> sources, std::span<const ByteView> binaries) override {
    Programs programs(sources.size());
    parallel_for(sources.size(), [&](size_t i) {
      programs[i] = VulkanProgram::load(session_, sources[i], binaries[i]);
    });
    return programs;
  }

  std::shared_ptr<Memory> allocate(int64_t bytes, const void* contents) override {
    auto memory = std::make_shared<VulkanMemory>(session_, bytes, Side::Device);
    if (contents != nullptr)
      memory->write({static_cast<const std::byte*>(contents), static_cast<size_t>(bytes)});
    return memory;
  }

  std::unique_ptr<Recording> record(const Commands& commands, Programs programs) override {
    return vulkan::record(session_, commands, std::move(programs));
  }

  void check(const Buffer& buffer, bool /*is_written*/) override {
    require(is_callers_,
            "the delegate cannot see the caller's buffers; call LitejetDelegateUseVulkanDevice "
            "first");
    // Vulkan tells only this bound on a buffer's size.
    VkMemoryRequirements needs{};
    session_.api.vkGetBufferMemoryRequirements(session_.device, handle_of(buffer), &needs);
    require_holds(static_cast<int64_t>(needs.size), buffer);
  }

 private:
  Session session_;
  DeviceInfo info_;
  bool is_callers_ = false;
};

class VulkanDriver final : public Driver {
 public:
  VulkanDriver() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pEngineName = "Litejet",
                                        .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo wanted{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                      .pApplicationInfo = &application};
    const VkResult result = api_.vkCreateInstance(&wanted, nullptr, &instance_);
    // A loader's answer when no driver is installed.
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return;
    check(result, "start");
    cleanups_.add([this] { api_.vkDestroyInstance(instance_, nullptr); });
    const auto query = [&](uint32_t* count, VkPhysicalDevice* entries) {
      return api_.vkEnumeratePhysicalDevices(instance_, count, entries);
    };
    handles_ = list<VkPhysicalDevice>(query, "list its devices");
    // Mesa starts some of its threads to list them, and more to open one.
    cut_exit_short_after_fork();
    std::ranges::stable_partition(handles_, [&](VkPhysicalDevice device) {
      VkPhysicalDeviceProperties properties{};
      api_.vkGetPhysicalDeviceProperties(device, &properties);
      return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    });
  }

  int device_count() const override { return static_cast<int>(handles_.size()); }

  DeviceInfo describe(int index) override {
    return describe_device(api_, handles_.at(static_cast<size_t>(index)), index);
  }

  Device& open(int index) override {
    const CallersContext none{.parent = instance_,
                              .physical_device = handles_.at(static_cast<size_t>(index))};
    return devices_.try_emplace(index, api_, none, index).first->second;
  }

 private:
  Api api_;
  VkInstance instance_ = VK_NULL_HANDLE;
  Cleanups cleanups_;
  std::vector<VkPhysicalDevice> handles_;  ///< Discrete GPUs first
  std::map<int, VulkanDevice> devices_;
};

}  // namespace
}  // namespace vulkan

std::unique_ptr<Driver> load_vulkan() { return std::make_unique<vulkan::VulkanDriver>(); }

std::unique_ptr<Device> open_on_vulkan_device(const CallersContext& given) {
  require(given.parent != nullptr && given.physical_device != nullptr,
          "the instance or the physical device is null");
  static const auto* const api = new vulkan::Api;
  return std::make_unique<vulkan::VulkanDevice>(*api, given, 0);
}

}  // namespace litejet
