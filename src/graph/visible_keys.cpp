#include "graph/visible_keys.h"

#include <algorithm>
#include <cmath>

#include "base/integers.h"
#include "graph/ops.h"
#include "graph/plain_operands.h"

namespace litejet::graph {
namespace {

/// Nothing unless it is in memory anyway, and the same for every head.
std::optional<View> shared_mask(const Graph& graph, const Fusion& fusion, NodeId mask,
                                const Shape& shape) {
  const NodeId held = viewed_node(graph, mask, [&](NodeId id) { return !fusion.is_stored[id]; });
  std::optional<View> view = find_view(graph, mask, held);
  if (view) view = view->reshaped(shape);
  const bool is_shared =
      view && std::ranges::all_of(view->axes[0], [](const Run& run) { return run.stride == 0; });
  return is_shared && (fusion.is_stored[held] || graph[held].is<Constant>()) ? view : std::nullopt;
}

bool differs_by_row(const View& view) {
  return std::ranges::any_of(view.axes[1], [](const Run& run) { return run.stride != 0; });
}

/// For each block of rows. A row that sees no key averages them all.
Tensor ends_of(Tensor masked_zeros) {
  const Tensor places = iota(masked_zeros.graph(), masked_zeros.size(2));
  const Tensor counts = select(less_equal(masked_zeros, kHiddenScore), 0, places + 1);
  const Tensor seen = reduce(ScalarOp::Max, counts, {2});
  const Tensor ends =
      reshape(select(equal(seen, 0), static_cast<double>(places.size()), seen), {-1});
  const Tensor padded = pad_axis(ends, 0, 0, round_up(ends.size(), kRowsWithOneEnd) - ends.size(),
                                 scalar_like(ends, 0));
  return reduce(ScalarOp::Max, reshape(padded, {-1, kRowsWithOneEnd}), {1});
}

}  // namespace

KeyBounder::KeyBounder(const Graph& graph, const Fusion& fusion, std::span<const Attention> all,
                       int64_t fewest_keys) {
  for (const Attention& attention : all) {
    if (!attention.masking || !suits_tiles(graph, fusion, attention.scores)) continue;
    Masked masked{graph[attention.scores].shape, attention.masked_operand};
    const std::vector<NodeId>& operands = graph[*attention.masking].inputs;
    for (size_t i = 0; i < operands.size(); ++i) {
      const auto mask = i == masked.operand ? std::nullopt
                                            : shared_mask(graph, fusion, operands[i], masked.shape);
      if (mask) masked.masks.push_back(*mask);
    }
    if (masked.masks.size() + 1 == operands.size() &&
        std::ranges::any_of(masked.masks, differs_by_row) &&
        std::min(masked.shape[1], masked.shape[2]) >= fewest_keys)
      masked_[*attention.masking] = std::move(masked);
  }
}

std::optional<Tensor> KeyBounder::bound(NodeId id, Tensor copy) {
  if (!masked_.contains(id)) return std::nullopt;
  const auto& [shape, scored, masks] = masked_.at(id);
  Graph& graph = copy.graph();
  if (!ends_.contains(masks)) {
    Tensors operands;
    for (const NodeId input : copy.node().inputs) {
      operands.push_back(operands.size() == scored
                             ? scalar_like(copy, 0)
                             : slice(reshape({&graph, input}, shape), 0, 0, 1));
    }
    ends_[masks] = ends_of(map(copy.node().as<Map>().op, operands));
  }
  const Tensor ends = ends_[masks];
  const Tensor of_rows =
      slice(reshape(broadcast(ends, {ends.size(), kRowsWithOneEnd}), {-1, 1}), 0, 0, shape[1]);
  const Tensor is_near = less(broadcast(iota(graph, shape[2]), shape), broadcast(of_rows, shape));
  const Tensors operands{is_near, reshape(copy, shape),
                         broadcast(scalar_like(copy, -HUGE_VAL), shape)};
  return reshape(graph.add(Map{ScalarOp::Select, true}, operands, copy.type(), shape),
                 copy.shape());
}

}  // namespace litejet::graph
