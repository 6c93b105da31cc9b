#include "delegate/report.h"

#include <nlohmann/json.hpp>

#include "device/discovery.h"

namespace litejet {
namespace {

using Json = nlohmann::ordered_json;

/// Names come from models and drivers, and need not be valid UTF-8.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string to_json(const Report& report) {
  Json declined = Json::array();
  for (const DeclinedOp& op : report.ops_declined) {
    declined.push_back({{"node", op.node}, {"op", op.op}, {"reason", op.reason}});
  }
  return dump({{"backend", report.device ? Json(name_of(report.device->backend)) : Json()},
               {"device", report.device ? Json(report.device->name) : Json()},
               {"precision", report.precision},
               {"ops_taken", report.ops_taken},
               {"ops_declined", declined},
               {"partitions", report.partitions},
               {"kernels", report.kernels},
               {"device_bytes", report.device_bytes},
               {"plans_built", report.plans_built},
               {"compilations", report.compilations},
               {"cache_hits", report.cache_hits}});
}

std::string to_json(const std::vector<DeviceInfo>& devices) {
  Json list = Json::array();
  for (const DeviceInfo& device : devices) {
    list.push_back({{"backend", name_of(device.backend)},
                    {"index", device.index},
                    {"name", device.name},
                    {"driver", device.driver},
                    {"software", device.is_software}});
  }
  return dump(list);
}

}  // namespace litejet
