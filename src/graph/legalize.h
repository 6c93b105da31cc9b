#pragma once

#include "graph/graph.h"

namespace litejet::graph {

/// What the passes need to know of a device.
struct Limits {
  int max_buffers = 4;  ///< In one kernel, its output included
  int compute_units = 1;
  bool has_chains = false;
};

/// Copies a graph without its unused nodes, and splits those too large for one kernel.
Graph legalize(const Graph& graph, const Limits& limits);

}  // namespace litejet::graph
