#pragma once

#include "device/device.h"

namespace litejet {

/// For each dispatch, the fewest earlier ones that it must wait for, the latest first. Those that
/// touch none of each other's memory, as parallel branches do, are left unordered.
std::vector<std::vector<size_t>> find_dependencies(const std::vector<Dispatch>& dispatches);

/// For each of `kernels_of`, whether it needs a barrier that waits for everything before it.
std::vector<bool> find_barriers(const std::vector<Dispatch>& dispatches);

}  // namespace litejet
