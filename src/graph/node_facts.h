// What fusion needs to know about each node before it forms any group.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace litejet::graph {

/// A tensor seen as `outer` * `inner` lines of `length` elements.
struct Lines {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
  bool operator==(const Lines&) const = default;
};

Lines reduced_lines(const Graph& graph, const Node& reduction);
/// The lines along which a node repeats each element of its input, if that is all it does.
std::optional<Lines> broadcast_lines(const Graph& graph, const Node& node);

/// A product of so few rows that reading its weights is all its work, as in decoding a token.
inline bool is_vector_product(const Node& node) {
  constexpr int64_t kMaxRows = 4;
  return node.is<MatMul>() && node.type == Type::Float32 && node.shape[1] <= kMaxRows;
}

inline bool is_copy(const Node& node) { return node.is<Reshape>() && node.as<Reshape>().is_copy; }

/// Element i of such a node depends only on element i of its inputs.
inline bool keeps_positions(const Node& node) { return node.is<Map, Cast, Reshape>(); }

struct NodeFacts {
  bool is_output = false;   ///< Or an input of a loop. Either is stored whole, in its own type
  bool is_updated = false;  ///< An Update takes its memory
  /// So cheap that every reader computes it again: a view, or an expression of constants.
  bool is_free = false;
  bool needs_constants = false;  ///< Of a free node: it reads a constant that is no literal
  std::optional<NodeId> viewed;  ///< Of a free node: the tensor behind it, if it is a view of one
  std::optional<NodeId> source;  ///< The anchor whose element-wise tail it is part of
};

std::vector<NodeFacts> gather_facts(const Graph& graph);

}  // namespace litejet::graph
