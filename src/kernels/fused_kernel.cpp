#include "kernels/fused_kernel.h"

#include <algorithm>

#include "base/half.h"
#include "base/integers.h"
#include "shader/math.h"
#include "shader/memory.h"

namespace litejet::kernels {

using graph::Node;
using graph::NodeId;
using shader::BufferKind;

namespace {

constexpr int64_t kLeastSeparateBytes = 1 << 12;
constexpr int64_t kFewestInTable = 1 << 14;
constexpr int64_t kTableAlignment = 64;

bool fits_halves_exactly(const Node& constant) {
  const ByteView data = constant.as<graph::Constant>().data.view;
  for (int64_t i = 0, size = constant.size(); i < size; ++i) {
    const float value = read_element(constant.type, data, i).as_float();
    if (half_to_float(float_to_half(value)) != value) return false;
  }
  return true;
}

/// A sum starts from 0, so only an underflow gives -0, and the order of its terms decides that.
bool is_sum_of_products(const graph::Graph& graph, NodeId id, int depth = 4) {
  const Node& node = graph[id];
  if (node.is_weighted_sum()) return node.type == Type::Float32;
  const bool adds = node.is<graph::Map>() && node.as<graph::Map>().op == ScalarOp::Add;
  return depth > 0 && (adds || node.is<graph::Reshape>()) &&
         std::ranges::any_of(node.inputs, [&](NodeId input) {
           return is_sum_of_products(graph, input, depth - 1);
         });
}

}  // namespace

int64_t shared_pixel_stride(const Task& task) {
  constexpr int64_t kAllBanks = 128;
  const Type type = task.fusion.storage[task.group.root];
  int64_t bytes = round_up(byte_count(type, task.patch_channels()), shader::kWidestAccess);
  // Neighbouring pixels are read together, so they start in different banks.
  if (bytes % kAllBanks == 0)
    bytes += task.device.matrix_tiles ? kAllBanks / 2 : shader::kWidestAccess;
  return bytes * 8 / bits_of(type);
}

Coordinates digits_of(const Index& position, const graph::Runs& runs) {
  Shape sizes(runs.size());
  std::ranges::transform(runs, sizes.begin(), &graph::Run::size);
  return unflatten(position, sizes);
}

FusedKernel::FusedKernel(const Task& task, std::string name, const Work& work)
    : task_(&task),
      builder_(std::move(name), task.device, static_cast<int>(work.threads), work.groups),
      has_overflowed_(builder_.boolean(false)),
      // The others are the small constants, the result and the alarm.
      spare_buffers_(task.device.max_buffers - std::ssize(task.group.reads) - 3) {}

void FusedKernel::begin_link(const Task& task, Coordinates origin, bool is_last) {
  task_ = &task;
  origin_ = std::move(origin);
  if (is_last) return;
  const Patch& patch = task.patch.value();
  const int64_t stride = shared_pixel_stride(task);
  const int64_t bytes = byte_count(task.fusion.storage[task.group.root], patch.pixels() * stride);
  Shape shape = patch.frame;
  shape.push_back(task.patch_channels());
  shared_[task.group.root] = {builder_.add_buffer(BufferKind::Shared, bytes), patch, origin_, shape,
                              stride};
}

FusedKernel::Pixel FusedKernel::pixel(const Index& position, int64_t count) {
  Pixel pixel{at_most(position, count - 1), less(builder_, position, count)};
  if (!task_->patch) return pixel;
  const Patch& patch = *task_->patch;
  Coordinates at = unflatten(pixel.index, Shape{1, patch.rows, patch.columns});
  for (size_t axis = 0; axis < at.size(); ++axis) {
    at[axis] = at[axis] + origin_[axis];
    pixel.exists = pixel.exists & within(builder_, at[axis], patch.frame[axis]);
    at[axis] = nearest_within(at[axis], patch.frame[axis]);
  }
  pixel.index = flatten(at, patch.frame);
  return pixel;
}

std::pair<Index, Value> FusedKernel::locate(const SharedPatch& shared, const Coordinates& at) {
  const Index row = at[1] - shared.origin[1];
  const Index column = at[2] - shared.origin[2];
  return {
      (row * shared.patch.columns + column) * shared.pixel_stride + at[3],
      within(builder_, row, shared.patch.rows) & within(builder_, column, shared.patch.columns)};
}

shader::BufferId FusedKernel::buffer_for(NodeId tensor, BufferKind kind) {
  const auto [entry, is_new] = buffers_.try_emplace({tensor, kind});
  if (is_new) {
    entry->second = add_argument(
        tensor, kind, byte_count(task_->fusion.storage[tensor], task_->graph[tensor].size()));
  }
  return entry->second;
}

std::pair<NodeId, Index> FusedKernel::locate(NodeId id, const Index& position) const {
  const auto placed = task_->fusion.placements.find(id);
  if (placed == task_->fusion.placements.end()) return {id, position};
  const auto& [whole, first, runs] = placed->second;
  const Coordinates at = digits_of(position, runs);
  Index place = first;
  for (size_t i = 0; i < at.size(); ++i) place = place + at[i] * runs[i].stride;
  return {whole, place};
}

FusedKernel::Placed FusedKernel::place(const Node& constant, const WeightLayout& layout) {
  const Weights weights = layout.apply(constant);
  if (weights.bytes >= kLeastSeparateBytes && spare_buffers_ > 0) {
    --spare_buffers_;
    return {layout, add_argument(weights, BufferKind::Constants, weights.bytes)};
  }
  if (!small_constants_place_) {
    const size_t argument = built_.arguments.size();
    small_constants_place_ = {add_argument(Weights(), BufferKind::Constants, 0), argument};
  }
  const shader::BufferId buffer = small_constants_place_->first;
  const Placed placed{layout, buffer, std::ssize(small_constants_) * 8 / bits_of(layout.type())};
  std::ranges::copy(weights.pack(), std::back_inserter(small_constants_));
  builder_.buffer(buffer).bytes = std::ssize(small_constants_);
  return placed;
}

Value FusedKernel::read(const Placed& constant, const Index& position, Value guard) {
  return load_element(constant.buffer, constant.layout.type(), position + constant.first, guard);
}

Type FusedKernel::weight_type(NodeId id) const {
  const Node& node = task_->graph[id];
  if (node.type != Type::Float32) return node.type;
  if (task_->allows_half_operands()) return Type::Float16;
  return fits_halves_exactly(node) ? Type::Float16 : Type::Float32;
}

void FusedKernel::place_as_weights(NodeId id) {
  const Node& node = task_->graph[id];
  if (node.is<graph::Constant>() && node.size() > 1)
    placed_.try_emplace(id, place(node, {weight_type(id), node.size()}));
}

Value FusedKernel::read_constant(NodeId id, const Coordinates& at, Value guard) {
  const Node& node = task_->graph[id];
  const ByteView data = node.as<graph::Constant>().data.view;
  if (node.size() == 1) return builder_.constant(read_element(node.type, data, 0));
  // A table often serves as a product's weights too, as a language model's embedding does.
  const bool is_large = node.size() >= kFewestInTable;
  const bool is_table = is_large && at.size() == 2 && node.shape[1] % kTableAlignment == 0;
  if (!placed_.contains(id)) {
    Type type = task_->fusion.storage[id];
    if (is_large && type == Type::Float32 && fits_halves_exactly(node)) type = Type::Float16;
    placed_.try_emplace(id,
                        place(node, is_table ? WeightLayout(type, {1, node.shape[0], node.shape[1]},
                                                            task_->reader_of(type))
                                             : WeightLayout(type, node.size())));
  }
  const Placed& placed = placed_.at(id);
  return read(placed, is_table ? placed.layout.position(0, at[0], at[1]) : flatten(at, node.shape),
              guard);
}

Value FusedKernel::read_padded(const Node& node, Coordinates at, Value guard) {
  const Shape& inner = task_->graph[node.inputs[0]].shape;
  Value inside = builder_.boolean(true);
  for (size_t axis = 0; axis < at.size(); ++axis) {
    if (inner[axis] == node.shape[axis]) continue;
    at[axis] = at[axis] - node.as<graph::Pad>().before[axis];
    inside = inside & within(builder_, at[axis], inner[axis]);
  }
  const Value value = evaluate(node.inputs[0], at, guard & inside);
  return select(inside, value, evaluate(node.inputs[1], {}, guard));
}

Value FusedKernel::read_joined(const Node& node, Coordinates at, Value guard) {
  const size_t axis = node.as<graph::Concat>().axis;
  std::optional<Value> result;
  for (const NodeId part : node.inputs) {
    const int64_t size = task_->graph[part].shape[axis];
    const Value inside = within(builder_, at[axis], size);
    const Value value = evaluate(part, at, guard & inside);
    result = result ? select(inside, value, *result) : value;
    at[axis] = at[axis] - size;
  }
  return result.value_or(Value());
}

Value FusedKernel::compute(NodeId id, const Coordinates& at, Value guard) {
  const Node& node = task_->graph[id];
  if (task_->fusion.is_stored[id] && id != task_->group.root) {
    if (const auto found = shared_.find(id); found != shared_.end()) {
      const SharedPatch& shared = found->second;
      const auto [position, inside] = locate(
          shared,
          node.shape == shared.shape ? at : unflatten(flatten(at, node.shape), shared.shape));
      return load_element(shared.buffer, task_->fusion.storage[id], position, guard & inside);
    }
    const auto [holder, position] = locate(id, flatten(at, node.shape));
    return load_element(buffer_for(holder, BufferKind::Input), task_->fusion.storage[id], position,
                        guard);
  }
  if (node.is_anchor()) return anchors_.at(id);
  if (node.is<graph::Constant>()) return read_constant(id, at, guard);
  if (node.is<graph::Iota>()) return at[0].value(builder_);
  if (node.is<graph::Pad>()) return read_padded(node, at, guard);
  if (node.is<graph::Concat>()) return read_joined(node, at, guard);

  const NodeId input = node.inputs[0];
  const Shape& input_shape = task_->graph[input].shape;
  if (node.is<graph::Reshape>()) {
    return evaluate(input, unflatten(flatten(at, node.shape), input_shape), guard);
  }
  if (node.is<graph::Strided>()) {
    Coordinates source;
    for (const graph::Strided::Axis& axis : node.as<graph::Strided>().axes) {
      source.push_back((axis.step == 0 ? Index() : at[axis.from] * axis.step) + axis.start);
    }
    return evaluate(input, source, guard);
  }
  if (node.is<graph::Gather>()) {
    const Value position = evaluate(node.inputs[1], {at[0], at[2]}, guard);
    return evaluate(input, {at[0], at[1], Index::clamped(position, {0, input_shape[2] - 1}), at[3]},
                    guard);
  }
  Values operands;
  for (const NodeId operand : node.inputs) operands.push_back(evaluate(operand, at, guard));
  if (node.is<graph::Map>()) {
    const ScalarOp op = node.as<graph::Map>().op;
    if (op == ScalarOp::Erfc && task_->may_be_rough(id))
      return rough_complementary_error(operands[0]);
    return op == ScalarOp::AtLeast && is_sum_of_products(task_->graph, input)
               ? at_least_with_no_negative_zero(operands[0], operands[1])
               : shader::apply(op, operands);
  }
  return node.as<graph::Cast>().keeps_bits ? bitcast(operands[0], scalar_type(node.type))
                                           : cast_element(operands[0], node.type);
}

Value FusedKernel::evaluate(NodeId id, const Coordinates& at, Value guard) {
  const auto [first, end] = remembered_.equal_range(id);
  for (auto entry = first; entry != end; ++entry) {
    if (entry->second.at == at && entry->second.guard == guard) return entry->second.value;
  }
  const Value value = compute(id, at, guard);
  remembered_.emplace(id, Remembered{at, guard, value});
  return value;
}

Value FusedKernel::read(NodeId id, const Coordinates& at, Value guard) {
  remembered_.clear();
  return evaluate(id, at, guard);
}

Value FusedKernel::root_at(const Index& position, Value guard) {
  return read(task_->group.root, unflatten(position, task_->root().shape), guard);
}

Values FusedKernel::apply_tail(const Index& first, const Values& anchor_values) {
  Values results;
  for (const Value value : anchor_values) {
    bind(task_->group.anchors.at(0), value);
    results.push_back(root_at(first + std::ssize(results), builder_.boolean(true)));
  }
  return results;
}

void FusedKernel::store(const Index& first, const Values& values) {
  const NodeId root = task_->group.root;
  if (task_->fusion.storage[root] != task_->root().type && task_->may_overflow(root)) {
    // What spills into a buffer's padding means nothing.
    Index position = first;
    for (const Value value : values) {
      raise_alarm_if(less(kLargestHalf, abs(value)) &
                     less(builder_, position, task_->root().size()));
      position = position + 1;
    }
  }
  if (const auto found = shared_.find(root); found != shared_.end()) {
    const SharedPatch& shared = found->second;
    store_elements(shared.buffer, task_->fusion.storage[root],
                   locate(shared, unflatten(first, shared.shape)).first, values);
    return;
  }
  const auto placed = task_->fusion.placements.find(root);
  if (placed == task_->fusion.placements.end()) {
    store_elements(buffer_for(root, BufferKind::Output), task_->fusion.storage[root], first,
                   values);
    return;
  }
  // Inside another tensor, nothing may spill over the end of a run, as it may into padding.
  const int64_t width = power_of_two_factor(placed->second.runs.back().size, std::ssize(values));
  for (auto piece = values.begin(); piece != values.end(); piece += width) {
    const Index start = first + (piece - values.begin());
    const auto located = locate(root, start);
    builder_.when(less(builder_, start, task_->root().size()), [&] {
      store_elements(buffer_for(located.first, BufferKind::Output), task_->fusion.storage[root],
                     located.second, {piece, piece + width});
    });
  }
}

void FusedKernel::combine(ScalarOp op, const Index& position, Value value) {
  const auto [holder, place] = locate(task_->group.root, position);
  combine_atomically(op, buffer_for(holder, BufferKind::Output), place, value);
}

Value FusedKernel::read_back(const Index& position) {
  const auto [holder, place] = locate(task_->group.root, position);
  return from_words(load_shared(builder_, buffer_for(holder, BufferKind::Output), place * 2, 2),
                    ScalarType::Long);
}

void FusedKernel::raise_alarm_if(Value has_overflowed) {
  has_overflowed_.set(has_overflowed_.get() | has_overflowed);
  has_alarm_ = true;
}

BuiltKernel FusedKernel::finish() {
  if (has_alarm_) {
    builder_.when(has_overflowed_.get(), [&] {
      store_words(add_argument(Alarm(), BufferKind::Output, 4), 0, Values{builder_.integer(1)});
    });
  }
  if (small_constants_place_)
    built_.arguments[small_constants_place_->second] = weights_of(std::move(small_constants_));
  built_.kernel = builder_.finish();
  return std::move(built_);
}

}  // namespace litejet::kernels
