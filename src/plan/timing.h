#pragma once

#include "device/device.h"

namespace litejet {

/// Times dispatches on scratch memory. A call reads all of a model's weights before it reads any
/// again, so repeats walk through as much memory, and find no more of it in a cache.
class DispatchTimer {
 public:
  DispatchTimer(Device& device, int64_t all_weight_bytes);

  /// Microseconds for one dispatch in a chain of them, as in a model. Only the sizes of its
  /// arguments count. `weights` are positions among them.
  double time(Dispatch dispatch, std::span<const size_t> weights,
              const std::shared_ptr<Program>& program);

 private:
  Device& device_;
  int64_t walked_bytes_;
  std::shared_ptr<Memory> walked_;
};

}  // namespace litejet
