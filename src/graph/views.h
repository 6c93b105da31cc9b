// Where the elements of a reshaped, transposed, sliced or broadcast tensor lie.
#pragma once

#include <functional>
#include <optional>

#include "graph/graph.h"

namespace litejet::graph {

/// Positions that are evenly spaced in memory.
struct Run {
  int64_t size = 1;
  int64_t stride = 1;
  auto operator<=>(const Run&) const = default;
};

/// The digits of a position, outermost first.
using Runs = std::vector<Run>;

struct View {
  NodeId tensor = 0;  ///< Whose memory it is
  int64_t first = 0;
  std::vector<Runs> axes;  ///< One of size 1 has none

  /// Of all its elements, in row-major order. Neighbours that could be one run are.
  Runs runs() const;
  std::optional<View> reshaped(const Shape& shape) const;
  auto operator<=>(const View&) const = default;
};

View dense_view(const Graph& graph, NodeId id);

/// Where each element of the viewed tensor comes in the view, if that is a transposition which
/// keeps long runs together.
std::optional<Runs> undo_transposition(const Graph& graph, const View& view);

/// The node behind the Reshape and Strided nodes in front of it, of those that `passes`.
NodeId viewed_node(const Graph& graph, NodeId id, const std::function<bool(NodeId)>& passes);
/// Of `id`, given that of the node `viewed` behind it. Nothing if strides cannot say it.
std::optional<View> find_view(const Graph& graph, NodeId id, NodeId viewed, const View& given);
inline std::optional<View> find_view(const Graph& graph, NodeId id, NodeId viewed) {
  return find_view(graph, id, viewed, dense_view(graph, viewed));
}

}  // namespace litejet::graph
