// Recognises attention in three groups: a product with its tail, a softmax, and another product.
#pragma once

#include <optional>

#include "graph/fuse.h"

namespace litejet::graph {

/// A mask at or below this absorbs any score, and its exponential is zero beside any other's.
inline constexpr double kHiddenScore = -1e30;

/// An `Attention::ends` is the same in each aligned block of this many rows.
inline constexpr int64_t kRowsWithOneEnd = 64;

struct Attention {
  NodeId scores = 0;           ///< The first product
  NodeId values = 0;           ///< The second
  double beta = 1;             ///< The softmax's
  std::optional<double> gain;  ///< If the scores' tail only multiplies them by a positive number
  /// The last step of the scores' tail, if that adds a mask or selects by one.
  std::optional<NodeId> masking;
  size_t masked_operand = 0;   ///< Of that step: the one that comes from the scores
  std::optional<NodeId> ends;  ///< Of the scores' shape: no key from there on has any weight
};

/// Each group must be the only reader of the one before, and read it position by position.
std::optional<Attention> find_attention(const Graph& graph, const Group& scores,
                                        const Group& softmax, const Group& values);
std::vector<Attention> find_all_attention(const Graph& graph, const Fusion& fusion);

}  // namespace litejet::graph
