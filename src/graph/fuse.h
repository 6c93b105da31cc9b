// Fusion: which tensors are kept in memory, and so which nodes share a kernel.
#pragma once

#include <map>
#include <set>

#include "graph/legalize.h"
#include "graph/narrowing.h"
#include "graph/views.h"

namespace litejet::graph {

/// One kernel. It computes `root` from stored tensors, through every node in between.
struct Group {
  NodeId root = 0;
  /// None; or one layer or ordering, whose element i decides element i of the root;
  /// or reductions along the same lines, in order, whose results the root uses line by line.
  std::vector<NodeId> anchors;
  std::vector<int> origins;
  std::set<NodeId> reads;  ///< The stored tensors that it needs
};

/// A stored tensor that lies inside a concatenation or a transposed copy, which then needs no
/// kernel, or in the memory of its Update.
struct Placement {
  NodeId whole = 0;
  int64_t first = 0;  ///< The position of its first element there
  Runs runs;          ///< The last is of consecutive elements
};

struct Fusion {
  std::vector<Group> groups;  ///< In an order that they can run in
  std::vector<bool> is_stored;
  std::vector<Type> storage;  ///< How each stored tensor, or constant, is held
  std::map<NodeId, Placement> placements;
  /// Each output that starts as a copy of an input, by that input. No kernel reads the input.
  std::map<NodeId, NodeId> updated_inputs;
  bool allows_halves = false;
  std::vector<Narrowing> narrowings;  ///< Of each node
};

Fusion fuse(const Graph& graph, const Limits& limits, bool allows_halves);

}  // namespace litejet::graph
