#pragma once

#include "graph/graph.h"

namespace litejet::graph {

/// A copy in which each element primitive is computed once. Every layer of a decoder, for one,
/// derives the same mask and the same positions.
Graph merge_equal_nodes(const Graph& graph);

}  // namespace litejet::graph
