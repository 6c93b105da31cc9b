// What `Choose` asks of a child process, and the child's side of it.
#pragma once

#include "runtime/model.h"
#include "validation/store.h"

namespace litejet::validation {

struct ListedDevice {
  std::string backend;
  std::optional<int> index;  ///< None if the devices could not be listed
  std::string name;
  std::string driver;
  bool is_software = false;
};

/// If a driver crashes or hangs on being asked, each back end stands for its first device.
std::vector<ListedDevice> list_devices_safely(double time_limit_s);

/// Validates and times a candidate. Empty keys mean the CPU. There is no result if the child was
/// asked to stop.
std::optional<Result> try_safely(const runtime::Model& model, const ChooseOptions& options,
                                 const std::string& keys);

/// The child's whole work.
void answer_request(const std::string& request);

}  // namespace litejet::validation
