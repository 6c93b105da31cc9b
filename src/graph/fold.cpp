#include "graph/fold.h"

#include <algorithm>
#include <array>

#include "base/integers.h"

namespace litejet::graph {
namespace {

struct KnownOperand {
  const Node* node;
  ByteView data;

  Scalar operator[](int64_t position) const { return read_element(node->type, data, position); }
};

/// Computes one node from the elements of its inputs.
class Folder {
 public:
  Folder(const Node& node, std::vector<KnownOperand> inputs)
      : node_(node),
        inputs_(std::move(inputs)),
        result_(static_cast<size_t>(byte_count(node.type, node.size()))) {}

  Bytes run() {
    std::visit([this](const auto& primitive) { compute(primitive); }, node_.primitive);
    return std::move(result_);
  }

 private:
  template <typename Element>
  void each_position(const Element& element) {
    const int64_t size = node_.size();
    for (int64_t i = 0; i < size; ++i) write_element(node_.type, result_, i, element(i));
  }

  template <typename Element>
  void each_coordinate(const Element& element) {
    Shape at(node_.shape.size());
    each_position([&](int64_t) {
      const Scalar value = element(at);
      for (size_t axis = at.size(); axis-- > 0;) {
        if (++at[axis] < node_.shape[axis]) break;
        at[axis] = 0;
      }
      return value;
    });
  }

  /// The element of input `which` whose coordinate on each axis is `coordinate(axis)`, if it has
  /// one.
  template <typename Coordinate>
  std::optional<Scalar> read(size_t which, const Coordinate& coordinate) const {
    const Shape& shape = inputs_[which].node->shape;
    int64_t position = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t at = coordinate(axis);
      if (at < 0 || at >= shape[axis]) return std::nullopt;
      position = position * shape[axis] + at;
    }
    return inputs_[which][position];
  }

  /// Constants and reshapes need no work, and the rest cannot be folded.
  template <typename Other>
  void compute(const Other& /*primitive*/) {}

  void compute(const Iota& /*iota*/) {
    each_position([](int64_t i) { return Scalar{ScalarType::Int, i}; });
  }

  void compute(const Map& map) {
    each_position([&](int64_t i) {
      std::array<Scalar, 3> operands;
      for (size_t k = 0; k < inputs_.size(); ++k) operands.at(k) = inputs_[k][i];
      return evaluate(map.op, std::span(operands).first(inputs_.size()));
    });
  }

  void compute(const Cast& cast) {
    const ScalarType type = scalar_type(node_.type);
    each_position([&](int64_t i) {
      return cast.keeps_bits ? Scalar{type, inputs_[0][i].bits} : convert(inputs_[0][i], type);
    });
  }

  void compute(const Strided& strided) {
    each_coordinate([&](const Shape& at) {
      const auto coordinate = [&](size_t axis) {
        const Strided::Axis& source = strided.axes[axis];
        return source.start + (source.step == 0 ? 0 : source.step * at[source.from]);
      };
      return read(0, coordinate).value_or(Scalar{});
    });
  }

  void compute(const Pad& pad) {
    each_coordinate([&](const Shape& at) {
      return read(0, [&](size_t axis) { return at[axis] - pad.before[axis]; })
          .value_or(inputs_[1][0]);
    });
  }

  void compute(const Concat& concat) {
    each_coordinate([&](const Shape& at) {
      int64_t start = 0;
      for (size_t which = 0;; ++which) {
        const auto shifted = [&](size_t axis) {
          return at[axis] - (axis == concat.axis ? start : 0);
        };
        if (const auto value = read(which, shifted)) return *value;
        start += inputs_[which].node->shape[concat.axis];
      }
    });
  }

  void compute(const Gather& /*gather*/) {
    const int64_t last = inputs_[0].node->shape[2] - 1;
    each_coordinate([&](const Shape& at) {
      const int64_t picked =
          std::clamp<int64_t>(inputs_[1][at[0] * node_.shape[2] + at[2]].bits, 0, last);
      return read(0, [&](size_t axis) { return axis == 2 ? picked : at[axis]; }).value_or(Scalar{});
    });
  }

  void compute(const Update& /*update*/) {
    Shape start(node_.shape.size());
    int64_t position = inputs_[2][0].bits;
    for (size_t axis = start.size(); axis-- > 0; position /= node_.shape[axis])
      start[axis] = position % node_.shape[axis];
    each_coordinate([&](const Shape& at) {
      const auto updated = read(1, [&](size_t axis) { return at[axis] - start[axis]; });
      return updated && inputs_[2][0].bits >= 0
                 ? *updated
                 : read(0, [&](size_t axis) { return at[axis]; }).value_or(Scalar{});
    });
  }

  void compute(const Reduce& reduce) {
    const int64_t length = inputs_[0].node->shape[1];
    const int64_t inner = node_.shape[2];
    each_coordinate([&](const Shape& at) {
      const int64_t first = at[0] * length * inner + at[2];
      Scalar total = inputs_[0][first];
      for (int64_t i = 1; i < length; ++i) {
        total = evaluate(reduce.op, std::array{total, inputs_[0][first + i * inner]});
      }
      return total;
    });
  }

  void compute(const Scan& scan) {
    const int64_t length = node_.shape[1];
    const int64_t back = scan.is_reversed ? 1 : -1;
    for (int64_t done = 0, size = node_.size(); done < size; ++done) {
      const int64_t i = scan.is_reversed ? size - 1 - done : done;
      const int64_t place = i / node_.shape[2] % length;
      Scalar total = inputs_[0][i];
      if (place + back < length && floor_div(place + back, scan.piece) == place / scan.piece) {
        const Scalar before = read_element(node_.type, result_, i + back * node_.shape[2]);
        total = evaluate(scan.op, std::array{before, total});
      }
      write_element(node_.type, result_, i, total);
    }
  }

  void compute(const Sort& sort) {
    const int64_t length = inputs_[0].node->shape[1];
    std::vector<int64_t> sorted;
    for (int64_t line = 0; line < node_.shape[0]; ++line) {
      for (int64_t first = 0; first < length; first += sort.piece) {
        std::vector<int64_t> piece;
        for (int64_t i = first; i < std::min(first + sort.piece, length); ++i)
          piece.push_back(inputs_[0][line * length + i].bits);
        std::ranges::sort(piece);
        std::copy_n(piece.begin(), std::min(sort.kept, std::ssize(piece)),
                    std::back_inserter(sorted));
      }
    }
    each_position(
        [&](int64_t i) { return Scalar{ScalarType::Long, sorted[static_cast<size_t>(i)]}; });
  }

  void compute(const Scatter& scatter) {
    const int64_t inner = node_.shape[1];
    each_position([&](int64_t) { return scatter.identity; });
    for (int64_t i = 0, size = inputs_[0].node->size(); i < size; ++i) {
      const int64_t row = inputs_[1][i / inner].bits;
      if (row < 0 || row >= node_.shape[0]) continue;
      const int64_t place = row * inner + i % inner;
      const std::array operands{read_element(node_.type, result_, place), inputs_[0][i]};
      write_element(node_.type, result_, place, evaluate(scatter.op, operands));
    }
  }

  const Node& node_;
  std::vector<KnownOperand> inputs_;
  Bytes result_;
};

SharedBytes fold_one(const Graph& graph, const Node& node,
                     const std::map<NodeId, SharedBytes>& known, const GivenInputs& given) {
  if (node.is<Input>()) return given.at(node.as<Input>().index);
  if (node.is<Constant>()) return node.as<Constant>().data;
  if (node.is<Reshape>()) return known.at(node.inputs[0]);
  std::vector<KnownOperand> inputs;
  for (const NodeId input : node.inputs) inputs.push_back({&graph[input], known.at(input).view});
  return SharedBytes::take(Folder(node, std::move(inputs)).run());
}

}  // namespace

std::optional<std::set<NodeId>> foldable_sources(const Graph& graph, const Node& node,
                                                 const GivenInputs& given) {
  const auto is_known = [&](const Node& one) {
    return one.is<Input>() ? given.contains(one.as<Input>().index) : can_fold(one);
  };
  if (!is_known(node)) return std::nullopt;
  std::set<NodeId> needed;
  for (std::vector<NodeId> pending = node.inputs; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (!is_known(graph[id])) return std::nullopt;
    if (needed.insert(id).second) {
      pending.insert(pending.end(), graph[id].inputs.begin(), graph[id].inputs.end());
    }
  }
  return needed;
}

std::optional<SharedBytes> fold(const Graph& graph, const Node& node, const GivenInputs& given) {
  const std::optional<std::set<NodeId>> sources = foldable_sources(graph, node, given);
  if (!sources) return std::nullopt;
  std::map<NodeId, SharedBytes> known;
  for (const NodeId id : *sources) known[id] = fold_one(graph, graph[id], known, given);
  return fold_one(graph, node, known, given);
}

}  // namespace litejet::graph
