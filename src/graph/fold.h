// Constant folding: shape arithmetic and the preparation of weights, computed once on the host.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "graph/graph.h"

namespace litejet::graph {

inline bool can_fold(const Node& node) {
  return !node.is_given() && !node.is<Suppress>() && !node.is_layer();
}

/// The elements of some of a graph's inputs, by their indices.
using GivenInputs = std::map<size_t, SharedBytes>;

/// The nodes that a node is computed from. Nothing if it cannot be folded.
std::optional<std::set<NodeId>> foldable_sources(const Graph& graph, const Node& node,
                                                 const GivenInputs& given = {});
/// The elements of a node, unless they depend on an input that is not given.
std::optional<SharedBytes> fold(const Graph& graph, const Node& node,
                                const GivenInputs& given = {});

}  // namespace litejet::graph
