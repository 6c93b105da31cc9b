#include "device/discovery.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "base/error.h"

namespace litejet {
namespace {

struct BackendEntry {
  Backend backend;
  const char* name;
  std::unique_ptr<Driver> (*load)();
  const char* remedy;
};

constexpr std::array kBackends{
    BackendEntry{Backend::Cuda, "cuda", load_cuda,
                 "it needs NVIDIA's driver, and NVRTC from the CUDA toolkit or litejet[cuda]"},
    BackendEntry{Backend::OpenCl, "opencl", load_opencl,
                 "it needs an OpenCL loader and the GPU's OpenCL driver"},
    BackendEntry{Backend::OpenGl, "opengl", load_opengl,
                 "it needs EGL and a driver for OpenGL ES 3.1"},
};

struct LoadedDrivers {
  std::mutex mutex;
  std::array<std::unique_ptr<Driver>, kBackends.size()> drivers;

  Driver& get(const BackendEntry& entry) {
    auto& driver = drivers.at(static_cast<size_t>(entry.backend));
    if (!driver) driver = entry.load();
    return *driver;
  }
};

LoadedDrivers& loaded() {
  // Never destroyed: releasing a context while the process exits crashes some drivers.
  static auto* const drivers = new LoadedDrivers;
  return *drivers;
}

bool matches(const DeviceInfo& info, const std::string& wanted) {
  const bool is_index = !wanted.empty() && wanted.size() <= 2 &&
                        std::ranges::all_of(wanted, [](char c) { return c >= '0' && c <= '9'; });
  return is_index ? std::stoi(wanted) == info.index
                  : contains(lower_case(info.name), lower_case(wanted));
}

class Search {
 public:
  Search(const DeviceChoice& choice, const std::function<void(Device&)>& probe)
      : choice_(choice), probe_(probe) {}

  Device& run() {
    for (const BackendEntry& entry : kBackends) {
      if (choice_.backend.value_or(entry.backend) != entry.backend) continue;
      try {
        if (Device* device = search_hardware(entry)) return *device;
      } catch (const Error& error) {
        tried_ += text("\n  {}: {} ({})", entry.name, error.what(), entry.remedy);
      }
    }
    for (const auto& [driver, info] : software_) {
      if (!choice_.allows_software) {
        note(info, "is a software device, slower than the CPU kernels");
      } else if (Device* device = try_device(*driver, info)) {
        return *device;
      }
    }
    fail("no usable GPU was found. Tried:{}\nInstall a driver for the GPU{}", tried_,
         choice_.allows_software
             ? "."
             : ", or admit a software device such as PoCL or llvmpipe with allow_software=1.");
  }

 private:
  void note(const DeviceInfo& info, std::string_view problem) {
    tried_ +=
        text("\n  {} device {} ({}) {}", name_of(info.backend), info.index, info.name, problem);
  }

  Device* try_device(Driver& driver, const DeviceInfo& info) {
    try {
      Device& device = driver.open(info.index);
      probe_(device);
      return &device;
    } catch (const Error& error) {
      note(info, text("does not work: {}", error.what()));
      return nullptr;
    }
  }

  Device* search_hardware(const BackendEntry& entry) {
    Driver& driver = loaded().get(entry);
    require(driver.device_count() > 0, "the driver reports no device");
    for (int index = 0; index < driver.device_count(); ++index) {
      DeviceInfo info;
      try {
        info = driver.describe(index);
      } catch (const Error& error) {
        tried_ += text("\n  {} device {}: {} ({})", entry.name, index, error.what(), entry.remedy);
        continue;
      }
      if (!matches(info, choice_.device)) {
        note(info, text("is not device={}", choice_.device));
      } else if (info.is_software) {
        software_.emplace_back(&driver, info);
      } else if (Device* device = try_device(driver, info)) {
        return device;
      }
    }
    return nullptr;
  }

  const DeviceChoice& choice_;
  const std::function<void(Device&)>& probe_;
  std::vector<std::pair<Driver*, DeviceInfo>> software_;
  std::string tried_;
};

}  // namespace

const char* name_of(Backend backend) { return kBackends.at(static_cast<size_t>(backend)).name; }

Device& open_device(const DeviceChoice& choice, const std::function<void(Device&)>& probe) {
  const std::lock_guard lock(loaded().mutex);
  return Search(choice, probe).run();
}

std::vector<DeviceInfo> list_devices() {
  const std::lock_guard lock(loaded().mutex);
  std::vector<DeviceInfo> devices;
  for (const BackendEntry& entry : kBackends) {
    // What cannot start is left out here. Opening a device gives the reason.
    for (int index = 0, count = 1; index < count; ++index) {
      try {
        Driver& driver = loaded().get(entry);
        count = driver.device_count();
        if (index < count) devices.push_back(driver.describe(index));
      } catch (const Error&) {
        continue;
      }
    }
  }
  return devices;
}

}  // namespace litejet
