#include "kernels/product.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/integers.h"
#include "graph/node_facts.h"

namespace litejet::kernels {
namespace {

/// The width of an operand in memory, looking through the views in front of it.
int64_t stored_bits(const Task& task, graph::NodeId id) {
  while (!task.fusion.is_stored[id] && !task.graph[id].inputs.empty())
    id = task.graph[id].inputs[0];
  const Type type = task.fusion.storage[id];
  const bool is_rounded = !task.fusion.is_stored[id] && task.allows_half_operands();
  return is_rounded && type == Type::Float32 ? 16 : bits_of(type);
}

bool is_operand(const Task& task, graph::NodeId tensor) {
  return std::ranges::any_of(task.anchor().inputs, [&](graph::NodeId input) {
    return viewed_node(task.graph, input, [&](graph::NodeId id) { return id != tensor; }) == tensor;
  });
}

bool is_costly(ScalarOp op) {
  constexpr std::array kCostly{ScalarOp::Div,  ScalarOp::Reciprocal, ScalarOp::Exp, ScalarOp::Tanh,
                               ScalarOp::Erfc, ScalarOp::Log,        ScalarOp::Pow};
  return std::ranges::count(kCostly, op) > 0;
}

}  // namespace

ProductSizes::ProductSizes(const Task& task) {
  const graph::Node& node = task.anchor();
  const Shape& weights = task.graph[node.inputs[1]].shape;
  is_convolution = node.is<graph::Convolution>();
  is_vector = graph::is_vector_product(node);
  run = weights.back();
  if (is_convolution) {
    batches = task.graph[node.inputs[0]].shape[3] / run;
    columns = weights[0] / batches;
    depth = weights[1] * weights[2] * run;
    weight_zero = node.as<graph::Convolution>().weight_zero;
  } else {
    batches = weights[0];
    columns = weights[1];
    depth = run;
    weight_zero = node.as<graph::MatMul>().weight_zero;
  }
  rows = node.size() / (batches * columns);
  covered_batches = task.patch ? 1 : batches;
  covered_rows = task.patch ? task.patch->pixels() : rows;
  of_bytes = node.type == Type::Int32;
  left_bits = stored_bits(task, node.inputs[0]);
  weight_bits = stored_bits(task, node.inputs[1]);
}

double tail_instructions(const Task& task) {
  constexpr double kStoring = 3;
  constexpr double kFunction = 12;
  double total = kStoring;
  std::set<graph::NodeId, std::greater<>> nodes{task.group.root};
  for (const graph::NodeId id : nodes) {
    const graph::Node& node = task.graph[id];
    if (node.is_anchor() || (task.fusion.is_stored[id] && id != task.group.root)) continue;
    if (node.is<graph::Map, graph::Cast>())
      total += node.is<graph::Map>() && is_costly(node.as<graph::Map>().op) ? kFunction : 1;
    nodes.insert(node.inputs.begin(), node.inputs.end());
  }
  return total;
}

int64_t tail_bytes_of(const Task& task) {
  const auto bytes = [&](graph::NodeId id) { return byte_count(task.fusion.storage[id], 1); };
  int64_t total = bytes(task.group.root);
  for (const graph::NodeId id : task.group.reads)
    total += task.graph[id].size() == task.root().size() && !is_operand(task, id) ? bytes(id) : 0;
  return total;
}

Product::Product(FusedKernel& kernel, const Index& batch)
    : task_(kernel.task()),
      node_(task_.anchor()),
      sizes_(task_),
      kernel_(kernel),
      batch_(sizes_.batches > 1 ? kernel.origin()[0] + batch : 0) {
  const graph::Node& weights = task_.graph[node_.inputs[1]];
  if (!weights.is<graph::Constant>()) return;
  const Type type = kernel_.weight_type(node_.inputs[1]);
  // Halves that merely lose nothing are multiplied as float32.
  const WeightReader reader = type == Type::Float16 && !task_.allows_half_operands()
                                  ? WeightReader::Registers
                                  : task_.reader_of(type, sizes_.of_bytes);
  packed_ = kernel_.place(weights, {type, {sizes_.batches, sizes_.columns, sizes_.depth}, reader});
}

Product Product::in_batch(const Index& batch) const {
  Product moved = *this;
  moved.batch_ = batch;
  return moved;
}

Product::Row Product::row(const Index& index) const {
  const auto [pixel, exists] = kernel_.pixel(index, sizes_.covered_rows);
  Row row{pixel % sizes_.rows, exists, {}};
  if (sizes_.is_convolution) row.pixel = unflatten(row.index, std::span(node_.shape).first(3));
  return row;
}

Value Product::left(const Row& row, const Index& depth) const {
  shader::Builder& builder = kernel_.builder();
  const graph::NodeId input = node_.inputs[0];
  const Value zero = builder.constant({scalar_type(node_.type), 0});
  const Value in_depth = less(builder, depth, sizes_.depth);
  if (!sizes_.is_convolution) {
    return select(in_depth, kernel_.read(input, {batch_, row.index, depth}, in_depth), zero);
  }
  const auto& [rows, columns, fill, weight_zero] = node_.as<graph::Convolution>();
  const auto [tap, channel] = divmod(depth, sizes_.run);
  const auto [tap_row, tap_column] = divmod(tap, columns.size);
  const Index y = row.pixel[1] * rows.stride + tap_row * rows.dilation - rows.before;
  const Index x = row.pixel[2] * columns.stride + tap_column * columns.dilation - columns.before;
  const Shape& shape = task_.graph[input].shape;
  const Value inside = within(builder, y, shape[1]) & within(builder, x, shape[2]) & in_depth;
  const Value value =
      kernel_.read(input, {row.pixel[0], y, x, batch_ * sizes_.run + channel}, inside);
  if (fill.number() == 0) return select(inside, value, zero);
  return select(in_depth, select(inside, value, builder.constant(fill)), zero);
}

Value Product::weight(const Index& column, const Index& depth) const {
  shader::Builder& builder = kernel_.builder();
  const ScalarType type = scalar_type(node_.type);
  if (packed_) {
    const Value is_held = less(builder, depth, packed_->layout.padded_depth());
    const Value value =
        FusedKernel::read(*packed_, packed_->layout.position(batch_, column, depth),
                          is_held & less(builder, column, packed_->layout.padded_columns()));
    return convert(select(is_held, value, value.like(0)), type);
  }
  const graph::NodeId weights = node_.inputs[1];
  const Shape& shape = task_.graph[weights].shape;
  Coordinates at{batch_, column, depth};
  if (sizes_.is_convolution) {
    at = unflatten(depth, std::span(shape).subspan(1));
    at.insert(at.begin(), batch_ * sizes_.columns + column);
  }
  const Value in_depth = less(builder, depth, sizes_.depth);
  const Value value = kernel_.read(weights, at, in_depth & less(builder, column, sizes_.columns));
  return convert(select(in_depth, value, value.like(0)), type);
}

std::vector<Product::Piece> Product::apply_tail(const std::vector<Row>& rows,
                                                const Index& first_column,
                                                const Values& sums) const {
  const int64_t columns = std::ssize(sums) / std::ssize(rows);
  const int64_t width = power_of_two_factor(sizes_.columns, columns);
  std::vector<Piece> pieces;
  auto next = sums.begin();
  for (const Row& row : rows) {
    const Index line = sizes_.is_convolution ? row.index * sizes_.batches + batch_
                                             : batch_ * sizes_.rows + row.index;
    for (int64_t offset = 0; offset < columns; offset += width, next += width) {
      const Index piece = (first_column + offset) / width;
      const Index first =
          line * sizes_.columns + at_most(piece, sizes_.columns / width - 1) * width;
      const Value has_columns = less(kernel_.builder(), piece, sizes_.columns / width);
      pieces.push_back({first,
                        has_columns,
                        row.exists & has_columns,
                        {next, next + width},
                        kernel_.apply_tail(first, {next, next + width})});
    }
  }
  return pieces;
}

void Product::store(const std::vector<Row>& rows, const Index& first_column,
                    const Values& sums) const {
  for (const Piece& piece : apply_tail(rows, first_column, sums)) {
    kernel_.builder().when(piece.exists, [&] {
      // An infinite operand leaves none of its sums finite, and there are far fewer of those.
      for (const Value sum : watches_sums_ ? piece.sums : Values())
        kernel_.raise_alarm_if(!less(abs(sum), HUGE_VAL));
      kernel_.store(piece.first, piece.results);
    });
  }
}

void Product::watch_rounded_operands() {
  watches_sums_ = (sizes_.left_bits == 32 && task_.may_overflow(node_.inputs[0])) ||
                  (sizes_.weight_bits == 32 && task_.may_overflow(node_.inputs[1]));
}

void Product::prefetch_tail(const std::vector<Row>& rows, const Index& first_column,
                            int64_t columns) const {
  // The results are dropped as dead code. The loads stay, since `store` finds them in scope.
  const shader::Variable unknown(kernel_.builder().constant({scalar_type(node_.type), 0}));
  apply_tail(rows, first_column, Values(rows.size() * static_cast<size_t>(columns), unknown.get()));
}

}  // namespace litejet::kernels
