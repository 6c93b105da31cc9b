#include "graph/ordering_stages.h"

#include <algorithm>

#include "base/integers.h"
#include "graph/ops.h"

namespace litejet::graph {
namespace {

/// Longer lines are always split, which bounds the loops of one thread.
constexpr int64_t kMaxScannedLength = 1 << 16;
/// Elements that one work group scans in about the time of a dispatch.
constexpr int64_t kScannedPerGroup = 1 << 12;
constexpr int64_t kScanLinesPerGroup = 16;
/// They fill the least shared memory that a device has.
constexpr int64_t kSortedPerGroup = 2048;
/// Up to these sizes, it is quickest for each result to look through all the positions.
constexpr int64_t kMaxUnsortedRows = 128;
constexpr int64_t kMaxUnsortedWork = 1 << 22;
constexpr int64_t kAlwaysFewRows = 8;

/// Each piece is scanned by itself, and takes in the total of the pieces before it.
Tensor scan_in_stages(Scan rule, Tensor lines, Type type, const Limits& limits) {
  Graph& graph = lines.graph();
  const int64_t outer = lines.size(0);
  const int64_t length = lines.size(1);
  const int64_t inner = lines.size(2);
  const int64_t piece = kScannedPerGroup / next_power_of_two(std::min(inner, kScanLinesPerGroup));
  const bool fills_device = outer * ceil_div(inner, kScanLinesPerGroup) >= limits.compute_units;
  const bool is_whole = length <= (fills_device ? kMaxScannedLength : 4 * piece);
  rule.piece = is_whole ? length : piece;
  const Tensor within = graph.add(rule, {lines}, type, lines.shape());
  if (is_whole) return within;

  const int64_t pieces = ceil_div(length, piece);
  const Tensor fill = scalar(graph, type, identity_of(rule.op, type));
  const Tensor padded = pad_axis(lines, 1, 0, pieces * piece - length, fill);
  const Tensor totals =
      reshape(reduce(rule.op, reshape(padded, {-1, piece, inner}), {1}), {outer, pieces, inner});
  const Tensor running = scan_in_stages(rule, totals, type, limits);
  const Tensor before =
      slice(pad_axis(running, 1, 1, 1, fill), 1, rule.is_reversed ? 2 : 0, pieces);
  const Tensor spread = broadcast(expand(before, 2), {outer, pieces, piece, inner});
  return cast(binary(rule.op, slice(reshape(spread, padded.shape()), 1, 0, length), within), type);
}

Tensor sort_pieces(Tensor lines, const Sort& rule) {
  const int64_t length = lines.size(1);
  const int64_t left = length / rule.piece * rule.kept + std::min(length % rule.piece, rule.kept);
  return lines.graph().add(rule, {lines}, Type::Int64, {lines.size(0), left});
}

/// Where few of each piece are kept, those are sorted again. Otherwise pieces merge in pairs.
Tensor sort_in_stages(Tensor lines, int64_t kept) {
  const bool is_whole = lines.size(1) <= kSortedPerGroup;
  const int64_t piece = is_whole ? lines.size(1) : kSortedPerGroup;
  int64_t run = std::min(piece, kept);
  lines = sort_pieces(lines, {piece, run});
  if (!is_whole && 4 * run <= piece) return sort_in_stages(lines, kept);
  for (; lines.size(1) > run; run = std::min(2 * run, kept))
    lines = sort_pieces(lines, {2 * run, std::min(2 * run, kept), true});
  return lines;
}

Tensor scatter_in_stages(Node node, Tensor updates, Tensor positions) {
  Graph& graph = updates.graph();
  auto& rule = std::get<Scatter>(node.primitive);
  const int64_t count = positions.size();
  if (count <= std::clamp(kMaxUnsortedWork / node.size(), kAlwaysFewRows, kMaxUnsortedRows))
    return graph.append(std::move(node));

  // These give the same result in any order, so atomics serve.
  if (node.type == Type::Int32 &&
      (rule.op == ScalarOp::Add || rule.op == ScalarOp::Min || rule.op == ScalarOp::Max)) {
    const Tensor empty = broadcast(scalar(graph, node.type, rule.identity), node.shape);
    const Tensor stored =
        graph.append({Reshape{}, {empty.id()}, node.type, node.shape, node.origin});
    node.inputs = {stored.id(), updates.id(), positions.id()};
    node.primitive = Update{rule.op};
    return graph.append(std::move(node));
  }

  // With the totals of blocks, no thread takes more than a few times the root of `count` steps.
  rule.block = int64_t{1} << (bits_for(count) - 1) / 2;
  const Tensor sorted =
      reshape(sort_in_stages(folded(with_positions(expand(positions, 0))), count), {count});
  const int64_t blocks = count / rule.block;
  const Tensor order = cast(slice(sorted, 0, 0, blocks * rule.block), Type::Int32);
  const Tensor totals =
      reduce(rule.op, gather(updates, reshape(order, {blocks, rule.block}), 0), {1});
  node.inputs = {updates.id(), sorted.id(), reshape(totals, {blocks, -1}).id()};
  return graph.append(std::move(node));
}

}  // namespace

Tensor with_positions(Tensor keys) {
  return (cast(keys, Type::Int64) << 32) |
         cast(iota(keys.graph(), keys.shape().back()), Type::Int64);
}

Tensor ordering_in_stages(const Node& node, const Tensors& inputs, const Limits& limits) {
  if (node.is<Scan>()) return scan_in_stages(node.as<Scan>(), inputs[0], node.type, limits);
  if (node.is<Sort>()) return sort_in_stages(inputs[0], node.as<Sort>().kept);
  return scatter_in_stages(node, inputs[0], inputs[1]);
}

}  // namespace litejet::graph
