#pragma once

#include <cstddef>
#include <functional>

namespace litejet {

/// Calls `job` for 0 to `count` - 1 on all the cores, and rethrows the first failure. Job 0 runs on
/// the caller's thread. A job may call this too, but may not wait for another job.
void parallel_for(size_t count, const std::function<void(size_t)>& job);

}  // namespace litejet
