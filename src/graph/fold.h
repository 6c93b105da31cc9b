// Constant folding: shape arithmetic and the preparation of weights, computed once on the host.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace litejet::graph {

inline bool can_fold(const Node& node) { return !node.is_given() && !node.is<Suppress>() && !node.is_layer(); }

/// The elements of a node, unless they depend on an input of the graph.
std::optional<SharedBytes> fold(const Graph& graph, const Node& node);

}  // namespace litejet::graph
