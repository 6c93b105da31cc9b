// Finds devices, and opens the best one that works.
#pragma once

#include <functional>
#include <optional>

#include "device/device.h"

namespace litejet {

const char* name_of(Backend backend);

struct DeviceChoice {
  std::optional<Backend> backend;
  std::string device;  ///< An index or part of a name. Empty for any
  bool allows_software = false;
};

/// The first device that matches and passes `probe`, hardware before software. Drivers after it are
/// not loaded. Throws what was tried, and what to do about it, if there is none.
Device& open_device(const DeviceChoice& choice, const std::function<void(Device&)>& probe);

std::vector<DeviceInfo> list_devices();

}  // namespace litejet
