// Offsets for buffers that can share memory when their lifetimes do not overlap.
#pragma once

#include "device/device.h"

namespace litejet {

struct Lifetime {
  int64_t bytes = 0;
  size_t first = 0;  ///< The steps that use it, inclusive
  size_t last = 0;
};

struct Arena {
  std::vector<int64_t> block_bytes;
  std::vector<Region> regions;  ///< One for each lifetime
};

/// Places the largest first, each in the lowest gap that fits. A block that is not given over to
/// one buffer stays within `max_block_bytes`.
Arena plan_arena(const std::vector<Lifetime>& lifetimes, int64_t alignment,
                 int64_t max_block_bytes);

}  // namespace litejet
