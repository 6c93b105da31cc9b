#pragma once

#include "device/device.h"

namespace litejet {

/// For each dispatch, the fewest earlier ones that it must wait for, the latest first. Those that
/// touch none of each other's memory, as parallel branches do, are left unordered.
std::vector<std::vector<size_t>> find_dependencies(const std::vector<Dispatch>& dispatches);

}  // namespace litejet
