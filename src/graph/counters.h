// A loop's counters: the scalars whose values at every step follow from constants.
#pragma once

#include "graph/loop.h"

namespace litejet::graph {

/// As OpenLoop::steps_that_keep.
std::optional<int64_t> count_steps_that_keep(const std::vector<Carry>& carries, Tensor condition,
                                             int64_t most);

}  // namespace litejet::graph
