// A chain of short kernels leaves the memory idle while each starts, waits and ends. So every
// kernel asks the cache for some of what it and the next ones will read.
#pragma once

#include "device/device.h"

namespace litejet::cuda {

/// For each dispatch, up to `shader::kPrefetches` regions. None if the cache holds all that is
/// read.
std::vector<std::vector<Region>> plan_prefetches(const std::vector<Dispatch>& dispatches,
                                                 int64_t cache_bytes);

}  // namespace litejet::cuda
