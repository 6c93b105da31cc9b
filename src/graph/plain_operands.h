// Operands of products that lie in memory as tile copies need them.
#pragma once

#include "graph/fuse.h"

namespace litejet::graph {

/// The shortest line of a tile. Windows are copied in whole lines.
inline constexpr int64_t kLeastLineBytes = 64;

struct PlainOperand {
  View view;                   ///< Each axis but a matrix's batch is one run, or none
  bool is_transposed = false;  ///< Its rows are consecutive, and not its depth
  Sliding rows;                ///< Of a convolution, with the padding in front of it
  Sliding columns;
};

/// Whether tiles can hold a product's operands, in halves or bytes, and give its sums.
bool suits_tiles(const Graph& graph, const Fusion& fusion, NodeId product);
/// As tiles hold it.
inline int64_t operand_bytes(const Node& product) { return product.type == Type::Int32 ? 1 : 2; }

/// As the operand would be, if `view` were of narrow elements.
std::optional<PlainOperand> as_plain_operand(const Graph& graph, NodeId product, size_t position,
                                             const View& view);
/// Nothing for constants, which are packed to suit.
std::optional<PlainOperand> find_plain_operand(const Graph& graph, const Fusion& fusion,
                                               NodeId product, size_t position);

/// The padding after an axis of this size, which is negative where its end is never read.
inline int64_t padding_after(const Sliding& axis, int64_t size) {
  return (axis.outputs - 1) * axis.stride + (axis.size - 1) * axis.dilation + 1 - axis.before -
         size;
}

}  // namespace litejet::graph
