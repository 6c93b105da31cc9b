// What Litejet takes on any device.
#pragma once

#include "base/error.h"
#include "graph/types.h"

namespace litejet::import {

inline constexpr size_t kMaxRank = 8;
/// Kernels count in 32 bits, and an element may be two words.
inline constexpr int64_t kMaxElements = (int64_t{1} << 30) - 1;
/// In one partition. An op becomes about ten.
inline constexpr size_t kMaxPrimitives = 1'000'000;

inline void require_within_limits(const Shape& shape, bool is_scores = false) {
  require(shape.size() <= kMaxRank, "a tensor has rank {}, above the limit of {}", shape.size(),
          kMaxRank);
  require(element_count(shape) <= kMaxElements || is_scores,
          "a tensor of shape {} is too large: the limit is {} elements", describe(shape),
          kMaxElements);
}

}  // namespace litejet::import
