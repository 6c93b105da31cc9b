#include "delegate/report.h"

#include "base/json.h"
#include "device/discovery.h"

namespace litejet {

std::string to_json(const Report& report) {
  Json declined = Json::array();
  for (const DeclinedOp& op : report.ops_declined) {
    declined.push_back({{"node", op.node}, {"op", op.op}, {"reason", op.reason}});
  }
  Json json({{"backend", report.device ? Json(name_of(report.device->backend)) : Json()},
             {"device", report.device ? Json(report.device->name) : Json()},
             {"precision", report.precision},
             {"overflowed", report.overflowed},
             {"ops_taken", report.ops_taken},
             {"ops_declined", declined},
             {"partitions", report.partitions},
             {"kernels", report.kernels},
             {"device_bytes", report.device_bytes},
             {"weight_bytes", report.weight_bytes},
             {"bytes_to_device", report.bytes_to_device},
             {"bytes_to_host", report.bytes_to_host},
             {"plans_built", report.plans_built},
             {"compilations", report.compilations},
             {"cache_hits", report.cache_hits},
             {"error", report.error ? Json(*report.error) : Json()}});
  for (const auto& [kernel, ops, nodes, microseconds] : report.profile) {
    json["profile"].push_back(
        {{"kernel", kernel}, {"ops", ops}, {"nodes", nodes}, {"microseconds", microseconds}});
  }
  return dump(json);
}

}  // namespace litejet
