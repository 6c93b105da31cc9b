#pragma once

#include "graph/fuse.h"

namespace litejet::graph {

/// Below these, tiles gain less than preparing for them costs.
struct LargeWork {
  int64_t multiplications = int64_t{1} << 29;
  int64_t multiplications_if_free = int64_t{1} << 26;  ///< Where a copy takes no kernel
  int64_t uses = 512;                                  ///< Of each element that is copied
  int64_t keys = 1024;                                 ///< And as many queries
};

/// The graph with copies that make the operands of its large products plain, and with bounds on the
/// keys of its long attention. Nothing if it needs neither.
std::optional<Graph> prepare_for_tiles(const Graph& graph, const Fusion& fusion,
                                       const LargeWork& least);

}  // namespace litejet::graph
