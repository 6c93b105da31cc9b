// A delegate's options, from the stock struct, from keys, and from the environment.
#pragma once

#include "base/keys.h"
#include "device/discovery.h"
#include "plan/settings.h"
#include "tensorflow/lite/delegates/gpu/delegate_options.h"

namespace litejet {

struct CacheOptions {
  std::string folder;
  std::string token;
};

struct Options {
  PlanSettings plan;
  DeviceChoice device;
  bool takes_quantized = true;
  bool is_dynamic = false;
  size_t max_partitions = 1;
  int64_t max_loop_steps = 1'000'000;
  Wait wait = Wait::Auto;
  LogLevel log_level = LogLevel::Warning;
  std::optional<CacheOptions> cache;
};

/// Applies LITEJET_OPTIONS, then the fields of `stock` that differ from their defaults, then
/// `keys`. Throws what is wrong, and what would be valid.
Options read_options(const TfLiteGpuDelegateOptionsV2* stock, const KeyValues& keys,
                     bool dynamic_by_default);

const char* name_of(Precision precision);

}  // namespace litejet
