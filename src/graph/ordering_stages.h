// Scans, sorts and scatters that are too large for one kernel, in stages that each fit one.
#pragma once

#include "graph/legalize.h"

namespace litejet::graph {

/// Each Int32 key as the high word of an Int64, whose low word is its position on the last axis.
Tensor with_positions(Tensor keys);

/// What a Scan, Sort or Scatter gives for `inputs`, in their graph.
Tensor ordering_in_stages(const Node& node, const Tensors& inputs, const Limits& limits);

}  // namespace litejet::graph
