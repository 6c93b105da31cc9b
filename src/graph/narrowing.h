// Where rounding to 16 bits is known to be harmless. All else stays in float32.
#pragma once

#include "graph/graph.h"

namespace litejet::graph {

struct Narrowing {
  bool may_be_stored = false;       ///< In 16 bits
  bool may_round_operands = false;  ///< Of a weighted sum, or anywhere in a loop
  bool cannot_overflow = false;     ///< Otherwise a kernel that rounds it must watch it
};

/// One for each node.
std::vector<Narrowing> find_narrowings(const Graph& graph);

}  // namespace litejet::graph
