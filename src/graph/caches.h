#pragma once

#include "graph/graph.h"

namespace litejet::graph {

/// Whether an input is updated, and then both returned and used as a product's weights, as a
/// decoder's keys and values are.
bool has_caches(const Graph& graph);

}  // namespace litejet::graph
