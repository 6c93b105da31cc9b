#include <numeric>

#include "base/error.h"
#include "graph/ops.h"
#include "graph/ordering_stages.h"

namespace litejet::graph {
namespace {

Type total_type(ScalarOp op, Tensor tensor) {
  const bool widens = op == ScalarOp::Add || op == ScalarOp::Mul;
  return widens ? full_type(scalar_type(tensor.type())) : tensor.type();
}

/// Integers whose ascending order is the one wanted.
Tensor ranks_of(Tensor keys, bool is_descending) {
  if (!keys.is_float()) {
    if (keys.type() != Type::Int64) keys = cast(keys, Type::Int32);
    return is_descending ? -1 - keys : keys;
  }
  constexpr double kInfinityBits = 0x7F800000;
  const Tensor bits = keys.graph().add(Cast{.keeps_bits = true, .only_orders = true},
                                       {cast(keys, Type::Float32)}, Type::Int32, keys.shape());
  const Tensor magnitude = bits & INT32_MAX;
  const Tensor rank = select(less(bits, 0), -magnitude, magnitude);
  return select(less(kInfinityBits, magnitude), INT32_MAX, is_descending ? -rank : rank);
}

/// Of [lines, n].
Tensor order_of_ranks(Tensor ranks, int64_t count) {
  const int64_t length = ranks.size(1);
  if (ranks.type() == Type::Int64) {
    // The sort is stable, so it can take the low words first, and then the high ones.
    const Tensor low = binary(ScalarOp::Xor, cast(ranks, Type::Int32), INT32_MIN);
    const Tensor first = order_of_ranks(low, length);
    const Tensor high = cast(gather(ranks, first, 1, 1) >> 32, Type::Int32);
    return gather(first, order_of_ranks(high, count), 1, 1);
  }
  const Tensor entries = with_positions(ranks);
  return cast(count == 1 ? reduce(ScalarOp::Min, entries, {1})
                         : ranks.graph().add(Sort{length, count}, {entries}, Type::Int64,
                                             {ranks.size(0), count}),
              Type::Int32);
}

/// [m, inner] into [rows, inner].
Tensor combine_rows(ScalarOp op, Tensor updates, Tensor positions, int64_t rows) {
  const Type type = total_type(op, updates);
  // Only a negative zero leaves both zeros as they are.
  const Scalar identity =
      op == ScalarOp::Add && updates.is_float() ? Scalar::of_float(-0.0F) : identity_of(op, type);
  return updates.graph().add(Scatter{op, identity}, {updates, positions}, type,
                             {rows, updates.size(1)});
}

}  // namespace

Tensor scan(ScalarOp op, Tensor tensor, size_t axis, ScanOrder order) {
  const Type type = total_type(op, tensor);
  const Shape& shape = tensor.shape();
  const int64_t length = shape.at(axis);
  if (tensor.size() == 0) return cast(tensor, type);
  Tensor lines = reshape(tensor, {element_count(std::span(shape).first(axis)), length, -1});
  if (order.is_exclusive) {
    const int64_t skipped = order.is_reversed ? 1 : 0;
    lines = pad_axis(slice(lines, 1, skipped, length - 1), 1, 1 - skipped, skipped,
                     scalar(tensor.graph(), type, identity_of(op, type)));
  }
  return reshape(
      tensor.graph().add(Scan{op, order.is_reversed, length}, {lines}, type, lines.shape()), shape);
}

Tensor sort_order(Tensor keys, size_t axis, bool is_descending, std::optional<int64_t> count) {
  const size_t last = keys.rank() - 1;
  const int64_t length = keys.size(axis);
  Axes swapped(keys.rank());
  std::iota(swapped.begin(), swapped.end(), 0);
  std::swap(swapped[axis], swapped[last]);
  keys = transpose(keys, swapped);
  Shape shape = keys.shape();
  const int64_t kept = shape[last] = count.value_or(length);
  require(kept >= 0 && kept <= length, "cannot take the first {} of {}", kept, length);
  const Tensor order =
      element_count(shape) == 0
          ? iota(keys.graph(), 0)
          : order_of_ranks(ranks_of(reshape(keys, {-1, length}), is_descending), kept);
  return transpose(reshape(order, shape), swapped);
}

Tensor scatter(std::optional<ScalarOp> op, Tensor tensor, Tensor positions, Tensor updates) {
  require(tensor.rank() > 0, "cannot scatter into a scalar");
  const int64_t rows = tensor.size(0);
  const int64_t count = positions.size();
  const int64_t inner = element_count(std::span(tensor.shape()).subspan(1));
  require(updates.size() == count * inner, "updates of shape {} are not {} rows of {}",
          describe(updates.shape()), count, describe(tensor.shape()));
  if (tensor.size() == 0 || count == 0) return tensor;
  if (positions.type() == Type::Int64) positions = clamp(positions, -1, INT32_MAX);
  positions = reshape(cast(positions, Type::Int32), {count});
  updates = reshape(updates, {count, inner});

  const Tensor old = reshape(tensor, {rows, inner});
  Tensor result;
  if (!op) {
    const Tensor numbers = expand(iota(tensor.graph(), count), 1);
    const Tensor last = combine_rows(ScalarOp::Max, numbers, positions, rows);
    result = select(less(last, 0), old, gather(updates, reshape(last, {rows}), 0));
  } else if (const Tensor totals = combine_rows(*op, updates, positions, rows);
             op == ScalarOp::Min || op == ScalarOp::Max) {
    result = op == ScalarOp::Min ? minimum(old, totals) : maximum(old, totals);
  } else {
    result = binary(*op, old, totals);
  }
  return reshape(cast(result, tensor.type()), tensor.shape());
}

Picks suppress(Tensor boxes, Tensor scores, Tensor settings, int64_t count, Suppress rule) {
  require(scores.rank() == 2 && boxes.shape() == Shape{scores.size(1), 4},
          "the boxes have the shape {}, and not four corners for each score",
          describe(boxes.shape()));
  Graph& graph = boxes.graph();
  const int64_t lines = scores.size(0);
  const Tensor picks = scores.size() == 0
                           ? broadcast(integers(graph, {-1}, Type::Int64), {lines, count})
                           : slice(graph.add(rule, {boxes, scores, settings}, Type::Int64,
                                             {lines, count + boxes.size(0)}),
                                   1, 0, count);
  const Tensor exists = less_equal(0, cast(picks, Type::Int32));
  return {exists, maximum(cast(picks, Type::Int32), 0),
          select(exists, bitcast(cast(picks >> 32, Type::Int32), Type::Float32), 0)};
}

}  // namespace litejet::graph
