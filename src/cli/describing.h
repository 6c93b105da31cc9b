// Pieces of the verbs' answers.
#pragma once

#include <cmath>

#include "base/json.h"
#include "cli/work.h"

namespace litejet::cli {

/// JSON has no infinity and no NaN.
inline Json number(double value) {
  if (std::isnan(value)) return "nan";
  return std::isinf(value) ? Json(text("{}", value)) : Json(value);
}

/// Another library's delegate has none, and gives an empty object.
inline Json report_of(const Runner& runner) {
  const std::string report = runner.report();
  return report.empty() ? Json::object() : Json::parse(report);
}

/// Where the model ran, and how much of it.
inline void describe_delegate(const Runner& runner, Json& answer) {
  const Json report = report_of(runner);
  if (!report.empty()) {
    for (const char* key : {"backend", "device", "precision", "ops_taken"}) {
      answer[key] = report.at(key);
    }
    answer["ops_on_cpu"] = report.at("ops_declined").size();
  }
  answer["delegated_kernels"] = runner.delegated_kernels();
}

inline Json describe_tensor(const TensorDetails& tensor) {
  return {{"name", tensor.name}, {"type", describe(tensor)}};
}

}  // namespace litejet::cli
