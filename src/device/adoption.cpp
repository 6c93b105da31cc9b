#include "device/adoption.h"

#include <map>
#include <mutex>

#include "base/error.h"

namespace litejet {
namespace {

std::unique_ptr<Device> open_on(const CallersContext& given) {
  switch (given.backend) {
    case Backend::OpenCl: return open_on_opencl_context(given.context);
    case Backend::Vulkan: return open_on_vulkan_device(given);
    default: return open_beside_egl_context(given.parent, given.context);
  }
}

}  // namespace

std::shared_ptr<Device> adopt_context(const CallersContext& given, const Probe& probe) {
  struct Adopted {
    std::mutex mutex;
    std::map<CallersContext, std::weak_ptr<Device>> devices;
  };
  require(given.context != nullptr, "the context is null");
  // Never destroyed: a delegate may be made while the process exits.
  static auto* const adopted = new Adopted;

  const std::lock_guard lock(adopted->mutex);
  std::erase_if(adopted->devices, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Device>& known = adopted->devices[given];
  std::shared_ptr<Device> device = known.lock();
  if (!device) {
    device = open_on(given);
    probe(*device);
    known = device;
  }
  return device;
}

}  // namespace litejet
