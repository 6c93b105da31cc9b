// What a delegate tells its user about its work.
#pragma once

#include <optional>

#include "device/device.h"

namespace litejet {

struct DeclinedOp {
  int node = 0;
  std::string op;
  std::string reason;
};

struct TimedKernel {
  std::string kernel;
  std::vector<std::string> ops;
  std::vector<int> nodes;
  double microseconds = 0;
};

struct Report {
  std::optional<DeviceInfo> device;
  std::string precision;
  bool overflowed = false;
  int64_t ops_taken = 0;
  std::vector<DeclinedOp> ops_declined;
  int64_t partitions = 0;
  int64_t kernels = 0;
  int64_t device_bytes = 0;
  int64_t weight_bytes = 0;
  int64_t bytes_to_device = 0;
  int64_t bytes_to_host = 0;
  int64_t plans_built = 0;
  int64_t compilations = 0;
  int64_t cache_hits = 0;
  std::optional<std::string> error;  ///< Of the last failure, until a call succeeds
  std::vector<TimedKernel> profile;  ///< Under the debug flag, of every plan so far
};

std::string to_json(const Report& report);

}  // namespace litejet
