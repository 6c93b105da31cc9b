#include "graph/tile_preparation.h"

#include <algorithm>
#include <utility>

#include "base/integers.h"
#include "graph/ops.h"
#include "graph/plain_operands.h"
#include "graph/visible_keys.h"

namespace litejet::graph {
namespace {

constexpr int64_t kMaxUnrolledBytes = 2 * kLeastLineBytes;

Tensor padded_for(Tensor images, size_t axis, Sliding& sliding, Scalar fill) {
  const int64_t after = std::max<int64_t>(0, padding_after(sliding, images.size(axis)));
  return pad_axis(images, axis, std::exchange(sliding.before, 0), after,
                  scalar(images.graph(), images.type(), fill));
}

/// Moves the taps along one axis of images into their channels, where they come first.
Tensor unroll_taps(Tensor images, size_t axis, Sliding& sliding, Scalar fill) {
  Graph& graph = images.graph();
  const Tensor padded = padded_for(images, axis, sliding, fill);
  const Tensor origins = iota(graph, sliding.outputs) * static_cast<double>(sliding.stride);
  const Tensor taps = iota(graph, sliding.size) * static_cast<double>(sliding.dilation);
  Tensor windows = gather(padded, expand(origins, 1) + taps, axis);
  if (axis == 1) windows = transpose(windows, {0, 1, 3, 2, 4});
  sliding = {.outputs = sliding.outputs};
  return reshape(windows, {windows.size(0), windows.size(1), windows.size(2), -1});
}

Tensor in_whole_lines(Tensor tensor, int64_t element_bytes) {
  const int64_t channels = tensor.size(3);
  return pad_axis(tensor, 3, 0, round_up(channels, kLeastLineBytes / element_bytes) - channels,
                  scalar_like(tensor, 0));
}

class Preparer {
 public:
  Preparer(const Graph& graph, const Fusion& fusion, const LargeWork& least)
      : graph_(graph),
        fusion_(fusion),
        least_(least),
        attention_(find_all_attention(graph, fusion)) {}

  std::optional<Graph> run() {
    KeyBounder bounder(graph_, fusion_, attention_, least_.keys);
    bool has_bounds = false;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      prepared_.set_origin(origin_ = graph_[id].origin);
      const Tensor made =
          suits_tiles(graph_, fusion_, id) ? prepare(id) : prepared_.append(moved(id));
      const std::optional<Tensor> bounded = bounder.bound(id, made);
      has_bounds = has_bounds || bounded;
      moved_.push_back(bounded.value_or(made));
    }
    if (copies_.empty() && !has_bounds) return std::nullopt;
    for (const NodeId id : graph_.outputs()) prepared_.add_output(moved_[id]);
    return std::move(prepared_);
  }

 private:
  Node moved(NodeId id) const {
    Node node = graph_[id];
    for (NodeId& input : node.inputs) input = moved_[input].id();
    return node;
  }

  int64_t multiplications(NodeId product) const {
    const Node& node = graph_[product];
    const Node& weights = graph_[node.inputs[1]];
    return node.size() * (node.is<MatMul>() ? weights.shape[2] : weights.size() / weights.shape[0]);
  }

  Tensor copy_of(Tensor tensor) {
    const auto [entry, is_new] = copies_.try_emplace(tensor.id());
    if (is_new) {
      entry->second =
          prepared_.append({Reshape{true}, {tensor.id()}, tensor.type(), tensor.shape(), origin_});
    }
    return entry->second;
  }

  /// The views that make `id` of `viewed`, made of a copy of that.
  Tensor on_copy(NodeId id, NodeId viewed) {
    if (id == viewed) return copy_of(moved_[id]);
    Node node = graph_[id];
    node.inputs = {on_copy(node.inputs[0], viewed).id()};
    return prepared_.append(std::move(node));
  }

  /// Makes an operand plain, if that can be done and is worth it.
  std::optional<std::function<Tensor()>> way_to(NodeId product, size_t position) {
    const NodeId operand = graph_[product].inputs[position];
    const bool stays_in_registers =
        position == 0 && std::ranges::count(attention_, product, &Attention::values) > 0;
    if (graph_[operand].is<Constant>() || stays_in_registers ||
        find_plain_operand(graph_, fusion_, product, position))
      return [=, this] { return moved_[operand]; };
    const NodeId held =
        viewed_node(graph_, operand, [&](NodeId id) { return !fusion_.is_stored[id]; });
    const std::optional<View> view = find_view(graph_, operand, held);
    const int64_t work = multiplications(product);
    const bool is_large =
        work >= least_.multiplications && work >= least_.uses * graph_[operand].size();
    const bool is_stored = fusion_.is_stored[held];
    if (is_large && is_stored && view && graph_[held].size() <= graph_[operand].size() &&
        as_plain_operand(graph_, product, position, *view))
      return [=, this] { return on_copy(operand, held); };
    const bool is_free = work >= least_.multiplications_if_free && is_stored && view &&
                         !graph_[held].is_given() && undo_transposition(graph_, *view);
    // What is computed from constants alone is weights, which are kept narrow for a reason.
    if ((is_large || is_free) && (is_stored || position == 0) &&
        as_plain_operand(graph_, product, position, dense_view(graph_, operand)))
      return [=, this] { return copy_of(moved_[operand]); };
    return std::nullopt;
  }

  /// For one whose windows no copy can take: it has few channels, or pads with other than zeros.
  std::optional<Tensor> rebuild_convolution(NodeId id) {
    const Node node = moved(id);
    Convolution window = node.as<Convolution>();
    Tensor images(&prepared_, node.inputs[0]);
    Tensor weights(&prepared_, node.inputs[1]);
    const int64_t bytes = operand_bytes(node);
    const int64_t channel_bytes = weights.size(3) * bytes;
    if (multiplications(id) < std::max(least_.multiplications, least_.uses * images.size()))
      return std::nullopt;
    if (channel_bytes % kLeastLineBytes == 0) {
      if (window.fill.bits == 0) return std::nullopt;
      images = padded_for(padded_for(images, 1, window.rows, window.fill), 2, window.columns,
                          window.fill);
      return convolution(copy_of(images), weights, window);
    }
    if (images.size(3) != weights.size(3) ||
        window.columns.size * channel_bytes > kMaxUnrolledBytes)
      return std::nullopt;
    images = unroll_taps(images, 2, window.columns, window.fill);
    const bool rows_overlap = window.rows.size > window.rows.stride + 1;
    images = (rows_overlap ? padded_for : unroll_taps)(images, 1, window.rows, window.fill);
    weights = reshape(weights, {weights.size(0), window.rows.size, 1, -1});
    return convolution(copy_of(in_whole_lines(images, bytes)),
                       folded(in_whole_lines(weights, bytes)), window);
  }

  Tensor prepare(NodeId product) {
    const auto left = way_to(product, 0);
    const auto right = way_to(product, 1);
    Node node = moved(product);
    if (left && right) {
      node.inputs = {(*left)().id(), (*right)().id()};
    } else if (node.is<Convolution>()) {
      if (const auto rebuilt = rebuild_convolution(product)) return *rebuilt;
    }
    return prepared_.append(std::move(node));
  }

  const Graph& graph_;
  const Fusion& fusion_;
  LargeWork least_;
  std::vector<Attention> attention_;
  Graph prepared_;
  int origin_ = -1;
  Tensors moved_;
  std::map<NodeId, Tensor> copies_;
};

}  // namespace

std::optional<Graph> prepare_for_tiles(const Graph& graph, const Fusion& fusion,
                                       const LargeWork& least) {
  return Preparer(graph, fusion, least).run();
}

}  // namespace litejet::graph
