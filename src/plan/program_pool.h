#pragma once

#include "base/hash.h"
#include "device/device.h"

namespace litejet {

/// Compiles for a device, and counts it. A kernel that is alive anywhere in the process is not
/// compiled again.
class ProgramPool {
 public:
  explicit ProgramPool(Device& device) : device_(device) {}

  Device& device() const { return device_; }
  Programs compile(std::span<const Source> sources);
  int64_t compilations() const { return compilations_; }

 private:
  Device& device_;
  int64_t compilations_ = 0;
};

}  // namespace litejet
