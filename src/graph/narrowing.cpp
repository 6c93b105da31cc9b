// Walks the graph backwards, and tells each node how much of its precision its readers need.
#include "graph/narrowing.h"

#include "base/half.h"
#include "graph/value_traits.h"

namespace litejet::graph {
namespace {

enum class Need : uint8_t {
  Any,
  Kept,   ///< Nothing is rounded between it and the weighted sums that it comes from
  Exact,  ///< Nothing that it depends on is rounded
};

struct Demand {
  Need need = Need::Any;
  bool has_product = false;  ///< Among its readers, looking through views
  bool has_other_reader = false;
};

/// A norm that can be below this lifts values that 16 bits have already lost.
constexpr double kLeastHarmlessNorm = 0x1p-10;

Need of_divisor(const ValueTraits& x, double least_harmless) {
  if (x.is_clear_of_zero() || x.steadiness == Steadiness::Exponential) return Need::Any;
  if (x.steadiness != Steadiness::Norm) return Need::Exact;
  return x.interval.low >= least_harmless ? Need::Any : Need::Kept;
}

class Narrower {
 public:
  explicit Narrower(const Graph& graph)
      : graph_(graph), traits_(find_value_traits(graph)), demands_(graph.size()) {
    for (const NodeId id : graph.outputs()) demands_[id].has_other_reader = true;
  }

  std::vector<Narrowing> run() {
    std::vector<Narrowing> narrowings(graph_.size());
    for (NodeId id = graph_.size(); id-- > 0;) {
      const ValueTraits& traits = traits_[id];
      Demand& demand = demands_[id];
      // A product rounds such an activation anyway, and a constant's size is known.
      if (demand.need == Need::Kept && (traits.is_static || (demand.has_product && !traits.is_raw)))
        demand.need = Need::Any;
      if (graph_[id].type == Type::Float32) {
        narrowings[id] = {
            .may_be_stored = may_be_stored(id),
            .may_round_operands = may_round_operands(id),
            .cannot_overflow = traits.interval.largest_magnitude() < kLargestHalf / 2};
      }
      if (graph_[id].is<Loop>()) {
        narrowings[id].may_round_operands = pass_through_loop(id);
        continue;
      }
      for (size_t i = 0; i < graph_[id].inputs.size(); ++i) pass_on(id, i);
    }
    return narrowings;
  }

 private:
  bool may_be_stored(NodeId id) const {
    const ValueTraits& traits = traits_[id];
    return demands_[id].need == Need::Any && traits.is_modest() &&
           (traits.is_static || traits.steadiness < Steadiness::Norm) &&
           !(traits.is_raw && demands_[id].has_other_reader);
  }

  bool may_round_operands(NodeId id) const {
    const Node& node = graph_[id];
    if (!node.is_weighted_sum()) return false;
    return std::ranges::all_of(node.inputs, [&](NodeId input) {
      return traits_[input].is_modest() && need_of_operand(id, input) == Need::Any;
    });
  }

  /// Whether constants lift a modest operand, and its rounding with it, to a large result.
  bool amplifies(NodeId id, NodeId input) const {
    return traits_[id].size > ValueTraits::kModest && traits_[input].size <= ValueTraits::kModest &&
           std::ranges::any_of(graph_[id].inputs, [&](NodeId x) { return traits_[x].is_static; });
  }

  Need need_of_operand(NodeId id, NodeId input) const {
    const Need need = demands_[id].need;
    if (need == Need::Kept && !traits_[input].is_raw) return Need::Any;
    return need;
  }

  /// What the operation itself asks of an operand, whatever its readers ask of it.
  Need need_of_map(NodeId id, size_t position) const {
    const NodeId input = graph_[id].inputs[position];
    const ValueTraits& x = traits_[input];
    switch (graph_[id].as<Map>().op) {
      case ScalarOp::Floor:
      case ScalarOp::RoundEven:
      case ScalarOp::Remainder:
      case ScalarOp::Sin:
      case ScalarOp::Cos:
      case ScalarOp::Atan2: return Need::Exact;
      // Not even of a norm: rounding would fill the quiet bands of a spectrum.
      case ScalarOp::Log: return of_divisor(x, HUGE_VAL) == Need::Any ? Need::Any : Need::Exact;
      case ScalarOp::Div:
        if (position == 1) return of_divisor(x, kLeastHarmlessNorm);
        [[fallthrough]];
      case ScalarOp::Mul: return amplifies(id, input) ? Need::Exact : Need::Any;
      case ScalarOp::Reciprocal: return of_divisor(x, kLeastHarmlessNorm);
      case ScalarOp::Pow:
        if (position == 1) return Need::Kept;
        [[fallthrough]];
      case ScalarOp::Rsqrt: return of_divisor(x, kLeastHarmlessNorm * kLeastHarmlessNorm);
      default: return Need::Any;
    }
  }

  /// Rounding makes ties, but changes no sign.
  Need need_of_comparison(const Node& node) const {
    const ValueTraits& bound = traits_[node.inputs[1]];
    const bool tests_sign = node.as<Map>().op == ScalarOp::Less && bound.size == 0;
    return tests_sign ? Need::Any : Need::Kept;
  }

  Need need_of_input(NodeId id, size_t position) const {
    const Node& node = graph_[id];
    const NodeId input = node.inputs[position];
    const Need need = demands_[id].need;
    if (node.is<Carried>()) return need;
    if (node.is_weighted_sum())
      return amplifies(id, input) ? Need::Exact : need_of_operand(id, input);
    if (scalar_type(graph_[input].type) != ScalarType::Float) return Need::Any;
    if (node.is<Map>()) {
      return is_comparison(node.as<Map>().op) ? need_of_comparison(node)
                                              : std::max(need, need_of_map(id, position));
    }
    if (node.is<Suppress>() || (node.is<Cast>() && node.as<Cast>().only_orders)) return Need::Kept;
    if (node.is<Cast>() && scalar_type(node.type) != ScalarType::Float)
      return node.as<Cast>().is_rough ? Need::Any : Need::Exact;
    return need;
  }

  void pass_on(NodeId id, size_t position) {
    const Node& node = graph_[id];
    Demand& demand = demands_[node.inputs[position]];
    demand.need = std::max(demand.need, need_of_input(id, position));
    if (node.is<Reshape, Strided, Pad, Concat, Gather>()) {
      demand.has_product = demand.has_product || demands_[id].has_product;
      demand.has_other_reader = demand.has_other_reader || demands_[id].has_other_reader;
    } else {
      (may_round_operands(id) ? demand.has_product : demand.has_other_reader) = true;
    }
  }

  /// True if the body may round: no value that it carries needs precision, inside or afterwards.
  bool pass_through_loop(NodeId id) {
    const Graph& body = *graph_[id].as<Loop>().body;
    Narrower inside(body);
    inside.run();
    Need carried = demands_[id].need;
    for (size_t i = 0; i < body.outputs().size(); ++i)
      carried = std::max(carried, inside.demands_[body.inputs()[i]].need);
    for (size_t i = 0; i < body.inputs().size(); ++i) {
      Demand& demand = demands_[graph_[id].inputs[i]];
      demand.need = std::max({demand.need, carried, inside.demands_[body.inputs()[i]].need});
      demand.has_other_reader = true;
    }
    return carried == Need::Any;
  }

  const Graph& graph_;
  std::vector<ValueTraits> traits_;
  std::vector<Demand> demands_;
};

}  // namespace

std::vector<Narrowing> find_narrowings(const Graph& graph) { return Narrower(graph).run(); }

}  // namespace litejet::graph
