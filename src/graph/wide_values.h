#pragma once

#include "graph/graph.h"

namespace litejet::graph {

/// Whether a node's values can leave the range of 16-bit floats, given ordinary activations.
/// Squares, sums and exponentials can, and so can what follows them until something scales it back.
bool may_be_wide(const Graph& graph, const Node& node);

}  // namespace litejet::graph
