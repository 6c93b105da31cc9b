#include "graph/plain_operands.h"

#include <algorithm>

#include "graph/node_facts.h"

namespace litejet::graph {
namespace {

// The limits of a copy engine.
constexpr int64_t kStrideAlignment = 16;
constexpr int64_t kMaxBatchRuns = 3;
constexpr int64_t kMaxWindowStride = 8;
constexpr int64_t kMaxWindowReach = 127;

bool is_consecutive(const Runs& axis) { return axis.size() == 1 && axis[0].stride == 1; }

bool has_aligned_strides(const View& view, size_t consecutive_axis, int64_t bytes,
                         size_t batch_axes) {
  for (size_t axis = 0; axis < view.axes.size(); ++axis) {
    const Runs& runs = view.axes[axis];
    const bool is_batch = axis < batch_axes;
    const auto is_aligned = [&](const Run& run) {
      return run.stride >= (is_batch ? 0 : 1) && run.stride * bytes % kStrideAlignment == 0;
    };
    const bool suits =
        axis == consecutive_axis ? is_consecutive(runs) : std::ranges::all_of(runs, is_aligned);
    if (!suits || std::ssize(runs) > (is_batch ? kMaxBatchRuns : 1)) return false;
  }
  return view.first * bytes % kStrideAlignment == 0;
}

bool can_sweep(const Sliding& axis, const Runs& runs, Scalar fill) {
  const int64_t after = padding_after(axis, runs.empty() ? 1 : runs[0].size);
  const int64_t span = (axis.size - 1) * axis.dilation;
  return axis.stride <= kMaxWindowStride && (fill.bits == 0 || (axis.before <= 0 && after <= 0)) &&
         std::max({std::abs(axis.before), span, std::abs(after - span)}) <= kMaxWindowReach;
}

std::optional<PlainOperand> as_images(const Graph& graph, const Node& product,
                                      const Convolution& window, const View& view) {
  const int64_t bytes = operand_bytes(product);
  const bool suits = graph[product.inputs[1]].shape[3] * bytes % kLeastLineBytes == 0 &&
                     has_aligned_strides(view, 3, bytes, 0) &&
                     can_sweep(window.rows, view.axes[1], window.fill) &&
                     can_sweep(window.columns, view.axes[2], window.fill);
  if (!suits) return std::nullopt;
  return PlainOperand{view, false, window.rows, window.columns};
}

std::optional<View> narrow_view(const Graph& graph, const Fusion& fusion, NodeId operand) {
  const NodeId held = viewed_node(graph, operand, [&](NodeId id) { return !fusion.is_stored[id]; });
  if (!fusion.is_stored[held] || bits_of(fusion.storage[held]) > 16) return std::nullopt;
  const auto placed = fusion.placements.find(held);
  if (placed == fusion.placements.end()) return find_view(graph, operand, held);
  const auto& [whole, first, runs] = placed->second;
  return find_view(graph, operand, held, {whole, first, {runs}});
}

/// Whether it only puts zeros round the rows and columns of images.
bool is_zero_border(const Graph& graph, const Node& node) {
  if (!node.is<Pad>() || !graph[node.inputs[1]].is<Constant>()) return false;
  const Node& fill = graph[node.inputs[1]];
  const Shape& inner = graph[node.inputs[0]].shape;
  return read_element(fill.type, fill.as<Constant>().data.view, 0).bits == 0 &&
         inner[0] == node.shape[0] && inner[3] == node.shape[3];
}

}  // namespace

bool suits_tiles(const Graph& graph, const Fusion& fusion, NodeId product) {
  const Node& node = graph[product];
  if (!node.is<Convolution, MatMul>() || is_vector_product(node)) return false;
  const Node& weights = graph[node.inputs[1]];
  if (node.is<Convolution>() && !weights.is<Constant>()) return false;
  if (node.type == Type::Int32)
    return (node.is<MatMul>() ? node.as<MatMul>().weight_zero
                              : node.as<Convolution>().weight_zero) == 0;
  return fusion.narrowings[product].may_round_operands && weights.type == Type::Float32 &&
         graph[node.inputs[0]].type == Type::Float32;
}

std::optional<PlainOperand> as_plain_operand(const Graph& graph, NodeId product, size_t position,
                                             const View& view) {
  const Node& node = graph[product];
  if (node.is<Convolution>()) return as_images(graph, node, node.as<Convolution>(), view);
  const int64_t bytes = operand_bytes(node);
  const bool is_transposed = position == 1 && bytes == 2 && !is_consecutive(view.axes[2]);
  if (!has_aligned_strides(view, is_transposed ? 1 : 2, bytes, 1)) return std::nullopt;
  return PlainOperand{view, is_transposed};
}

std::optional<PlainOperand> find_plain_operand(const Graph& graph, const Fusion& fusion,
                                               NodeId product, size_t position) {
  const Node& node = graph[product];
  const NodeId operand = node.inputs[position];
  if (const auto view = narrow_view(graph, fusion, operand))
    return as_plain_operand(graph, product, position, *view);
  if (!node.is<Convolution>() || fusion.is_stored[operand] ||
      !is_zero_border(graph, graph[operand]))
    return std::nullopt;
  Convolution window = node.as<Convolution>();
  window.rows.before += graph[operand].as<Pad>().before[1];
  window.columns.before += graph[operand].as<Pad>().before[2];
  const auto inner = narrow_view(graph, fusion, graph[operand].inputs[0]);
  return inner && window.fill.bits == 0 ? as_images(graph, node, window, *inner) : std::nullopt;
}

}  // namespace litejet::graph
