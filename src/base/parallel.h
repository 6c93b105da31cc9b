#pragma once

#include <cstddef>
#include <functional>

namespace litejet {

/// Calls `job` for 0 to `count` - 1 on all the cores, and rethrows the first failure.
void parallel_for(size_t count, const std::function<void(size_t)>& job);

}  // namespace litejet
