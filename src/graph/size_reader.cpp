// Reads sizes out of the arithmetic that computes them, one element at a time.
#include <algorithm>

#include "base/error.h"
#include "graph/ops.h"
#include "graph/size.h"

namespace litejet::graph {
namespace {

constexpr int kMaxDepth = 400;
/// A longer line is data, and not a shape.
constexpr int64_t kMaxLine = 8;
constexpr int64_t kMaxSizes = 1024;

class Reader {
 public:
  explicit Reader(Graph& graph) : graph_(graph) {}

  Size read(NodeId id, int64_t position) {
    if (const auto found = read_.find({id, position}); found != read_.end()) return found->second;
    ++depth_;
    const std::optional<Size> size = depth_ < kMaxDepth ? look_into(id, position) : std::nullopt;
    --depth_;
    return read_[{id, position}] = size ? *size : unknown(id, position);
  }

 private:
  Size unknown(NodeId id, int64_t position) {
    const Tensor element = reshape(slice(reshape({&graph_, id}, {-1}), 0, position, 1), {});
    if (const auto value = known_values(element)) return value->front().bits;
    return {cast(element, Type::Int32), Hash().add(id).add(position), interval_of(graph_, id)};
  }

  /// The element of `input` whose coordinate on each axis is `coordinate(axis)`.
  template <typename Coordinate>
  Size read_at(NodeId input, const Coordinate& coordinate) {
    const Shape& shape = graph_[input].shape;
    int64_t position = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      position = position * shape[axis] + coordinate(axis);
    return read(input, position);
  }

  std::optional<Size> look_into(NodeId id, int64_t position) {
    const Node& node = graph_[id];
    if (node.is<Constant>())
      return read_element(node.type, node.as<Constant>().data.view, position).bits;
    if (node.is<Iota>()) return position;
    if (std::ranges::any_of(node.inputs, [&](NodeId x) { return Tensor(&graph_, x).is_float(); }))
      return std::nullopt;
    if (node.is<Reshape>()) return read(node.inputs[0], position);
    if (node.is<Cast>() && bits_of(node.type) >= 32) {
      const Size size = read(node.inputs[0], position);
      const std::optional<int64_t> value = size.known();
      return value && node.type == Type::Int32 ? Size(static_cast<int32_t>(*value)) : size;
    }
    if (node.is<Map>()) return read_map(node, position);
    Shape at(node.shape.size());
    for (size_t axis = at.size(); axis-- > 0; position /= node.shape[axis])
      at[axis] = position % node.shape[axis];
    if (node.is<Strided>()) {
      return read_at(node.inputs[0], [&](size_t axis) {
        const Strided::Axis& source = node.as<Strided>().axes[axis];
        return source.start + (source.step == 0 ? 0 : source.step * at[source.from]);
      });
    }
    if (node.is<Concat>()) return read_part(node, at);
    if (node.is<Gather>()) return read_picked(node, at);
    return node.is<Reduce>() ? read_line(node, at) : std::nullopt;
  }

  std::optional<Size> read_map(const Node& node, int64_t position) {
    const ScalarOp op = node.as<Map>().op;
    Sizes x;
    std::vector<Scalar> values;
    for (const NodeId input : node.inputs) {
      if (const auto value = x.emplace_back(read(input, position)).known())
        values.push_back({scalar_type(graph_[input].type), *value});
    }
    if (values.size() == x.size()) return evaluate(op, values).bits;
    switch (op) {
      case ScalarOp::Add: return x[0] + x[1];
      case ScalarOp::Sub: return x[0] - x[1];
      case ScalarOp::Mul: return x[0] * x[1];
      case ScalarOp::Neg: return x[0] * -1;
      case ScalarOp::AtMost: return minimum(x[0], x[1]);
      case ScalarOp::AtLeast: return maximum(x[0], x[1]);
      case ScalarOp::Div: return x[1].least() > 0 ? std::optional(x[0] / x[1]) : std::nullopt;
      case ScalarOp::Select:
        return x[0].known() ? std::optional(x[x[0] == 0 ? 2 : 1]) : std::nullopt;
      default: return std::nullopt;
    }
  }

  Size read_part(const Node& node, Shape at) {
    const size_t joined = node.as<Concat>().axis;
    auto part = node.inputs.begin();
    while (at[joined] >= graph_[*part].shape[joined]) at[joined] -= graph_[*part++].shape[joined];
    return read_at(*part, [&](size_t axis) { return at[axis]; });
  }

  std::optional<Size> read_picked(const Node& node, Shape at) {
    const std::optional<int64_t> pick = read(node.inputs[1], at[0] * node.shape[2] + at[2]).known();
    if (!pick) return std::nullopt;
    at[2] = std::clamp<int64_t>(*pick, 0, graph_[node.inputs[0]].shape[2] - 1);
    return read_at(node.inputs[0], [&](size_t axis) { return at[axis]; });
  }

  std::optional<Size> read_line(const Node& node, Shape at) {
    const int64_t length = graph_[node.inputs[0]].shape[1];
    if (node.as<Reduce>().op != ScalarOp::Mul || length > kMaxLine) return std::nullopt;
    Sizes line;
    for (; at[1] < length; ++at[1])
      line.push_back(read_at(node.inputs[0], [&](size_t axis) { return at[axis]; }));
    return product(line);
  }

  Graph& graph_;
  std::map<std::pair<NodeId, int64_t>, Size> read_;
  int depth_ = 0;
};

}  // namespace

Sizes sizes_in(Tensor integers) {
  require(integers.size() <= kMaxSizes, "{} values are too many for a shape", integers.size());
  Reader reader(integers.graph());
  Sizes sizes;
  for (int64_t i = 0; i < integers.size(); ++i) sizes.push_back(reader.read(integers.id(), i));
  return sizes;
}

}  // namespace litejet::graph
