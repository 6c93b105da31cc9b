// Recognises attention in three groups: a product with its tail, a softmax, and another product.
#pragma once

#include <optional>

#include "graph/fuse.h"

namespace litejet::graph {

struct Attention {
  double beta = 1;  ///< The softmax's
  /// The last step of the scores' tail, if that adds a mask or selects by one.
  std::optional<NodeId> masking;
  size_t masked_operand = 0;  ///< Of that step: the one that comes from the scores
};

/// Each group must be the only reader of the one before, and read it position by position.
std::optional<Attention> find_attention(const Graph& graph, const Group& scores,
                                        const Group& softmax, const Group& values);

}  // namespace litejet::graph
