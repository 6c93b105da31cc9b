// Tells long attention where a mask leaves no more keys to be seen, as a causal one does.
#pragma once

#include <map>

#include "graph/attention.h"

namespace litejet::graph {

/// Rewrites logits as `key < end ? logit : -infinity`, which changes no softmax. Each block of rows
/// has one end, which is computed once for all the layers that share a mask.
class KeyBounder {
 public:
  KeyBounder(const Graph& graph, const Fusion& fusion, std::span<const Attention> all,
             int64_t fewest_keys);

  /// For a node of the graph, and its copy in another. Nothing unless it is such logits.
  std::optional<Tensor> bound(NodeId id, Tensor copy);

 private:
  struct Masked {
    Shape shape;  ///< Of the scores, as their product gives them
    size_t operand = 0;
    std::vector<View> masks;  ///< The other operands
  };

  std::map<NodeId, Masked> masked_;
  std::map<std::vector<View>, Tensor> ends_;
};

}  // namespace litejet::graph
