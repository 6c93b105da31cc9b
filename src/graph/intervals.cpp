#include "graph/intervals.h"

#include <cstring>
#include <numbers>
#include <set>

namespace litejet::graph {
namespace {

Interval of_type(Type type) { return {lowest(type).number(), highest(type).number()}; }

/// An integer that leaves its type wraps round to any value.
Interval within_type(Interval found, Type type) {
  const Interval whole = of_type(type);
  return found.low >= whole.low && found.high <= whole.high ? found : whole;
}

Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

/// Of a function that is monotonic in each operand.
template <typename Function>
Interval at_corners(Interval a, Interval b, const Function& function) {
  Interval result{HUGE_VAL, -HUGE_VAL};
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) {
      const double corner = function(x, y);
      result = hull(result, std::isnan(corner) ? Interval() : Interval{corner, corner});
    }
  }
  return result;
}

Interval magnitudes(Interval a) { return {a.least_magnitude(), a.largest_magnitude()}; }

Interval power(Interval base, Interval exponent) {
  return at_corners(base, exponent, [](double x, double y) { return std::pow(x, y); });
}

Interval root(Interval a, double exponent) {
  return power({std::max(a.low, 0.0), std::max(a.high, 0.0)}, {exponent, exponent});
}

Interval inverse(Interval a) { return a.least_magnitude() > 0 ? power(a, {-1, -1}) : Interval(); }

/// Of the sum of up to `count` terms.
Interval sum_of(Interval term, int64_t count) {
  return term * Interval{0, static_cast<double>(count)};
}

Interval of_constant(const Node& node) {
  // Large tables of integers are quantized weights, which fill their type.
  constexpr int64_t kMaxScannedIntegers = 4096;
  const ByteView data = node.as<Constant>().data.view;
  const int64_t size = node.size();
  if (scalar_type(node.type) != ScalarType::Float && size > kMaxScannedIntegers)
    return of_type(node.type);
  Interval result{HUGE_VAL, -HUGE_VAL};
  for (int64_t i = 0; i < size; ++i) {
    float weight = 0;
    if (node.type == Type::Float32) std::memcpy(&weight, &data[static_cast<size_t>(4 * i)], 4);
    const double value =
        node.type == Type::Float32 ? weight : read_element(node.type, data, i).number();
    result = hull(result, {value, value});
  }
  return result.low <= result.high ? result : Interval{0, 0};
}

Interval of_map(const Node& node, Interval a, Interval b, Interval last) {
  using std::numbers::pi;
  const bool is_float = scalar_type(node.type) == ScalarType::Float;
  switch (node.as<Map>().op) {
    case ScalarOp::Add: return at_corners(a, b, std::plus());
    case ScalarOp::Sub: return at_corners(a, b, std::minus());
    case ScalarOp::Mul:
      return node.inputs[0] == node.inputs[1] ? magnitudes(a) * magnitudes(a) : a * b;
    case ScalarOp::Div: return is_float ? a * inverse(b) : whole_quotient(a, b);
    case ScalarOp::Reciprocal: return inverse(a);
    case ScalarOp::AtLeast: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case ScalarOp::AtMost: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case ScalarOp::Neg: return {-a.high, -a.low};
    case ScalarOp::Abs: return magnitudes(a);
    case ScalarOp::Floor:
    case ScalarOp::RoundEven: return {std::floor(a.low), std::ceil(a.high)};
    case ScalarOp::Sqrt: return root(a, 0.5);
    case ScalarOp::Rsqrt: return root(a, -0.5);
    case ScalarOp::Pow: return a.low > 0 ? power(a, b) : Interval();
    case ScalarOp::Exp: return {std::exp(a.low), std::exp(a.high)};
    case ScalarOp::Sin:
    case ScalarOp::Cos:
    case ScalarOp::Tanh: return {-1, 1};
    case ScalarOp::Erfc: return {0, 2};
    case ScalarOp::Atan2: return {-pi, pi};
    case ScalarOp::Select: return hull(b, last);
    default: return {};
  }
}

Interval of_node(const Graph& graph, const Node& node, const std::vector<Interval>& known) {
  if (node.is<Constant>()) return of_constant(node);
  if (node.is<Iota>()) return {0, static_cast<double>(node.size() - 1)};
  if (node.is_given() || (node.is<Cast>() && node.as<Cast>().keeps_bits)) return {};
  const Interval first = known[node.inputs[0]];
  const Interval last = known[node.inputs.back()];
  if (node.is<Map>())
    return of_map(node, first, known[node.inputs[node.inputs.size() > 1 ? 1 : 0]], last);
  const bool is_float = scalar_type(node.type) == ScalarType::Float;
  if (node.is<Cast>() && !is_float && scalar_type(graph[node.inputs[0]].type) == ScalarType::Float)
    return {};
  if (node.is_weighted_sum()) {
    const Node& weights = graph[node.inputs[1]];
    const int64_t columns = node.shape.back() * (node.is<MatMul>() ? node.shape[0] : 1);
    return is_float ? sum_of(first * last, weights.size() / columns) : Interval();
  }
  if (node.is<Window>() && node.as<Window>().op == ScalarOp::Add)
    return sum_of(first, node.as<Window>().rows.size * node.as<Window>().columns.size);
  if (node.is<Window>() && node.as<Window>().op == ScalarOp::Mul) return {};
  if (node.is<Scatter>() && node.as<Scatter>().op == ScalarOp::Add)
    return sum_of(first, graph[node.inputs[0]].shape[0]);
  if (node.is<Sort, Scatter, Suppress>() || (node.is<Update>() && node.as<Update>().op)) return {};
  if (node.is<Reduce, Scan>()) {
    const ScalarOp op = node.is<Scan>() ? node.as<Scan>().op : node.as<Reduce>().op;
    if (op == ScalarOp::Add) return sum_of(first, graph[node.inputs[0]].shape[1]);
    return op == ScalarOp::Mul ? Interval() : first;
  }
  if (node.is<Gather>()) return first;
  if (node.is<Update>()) return hull(first, known[node.inputs[1]]);
  Interval result = first;
  for (const NodeId input : node.inputs) result = hull(result, known[input]);
  return result;
}

}  // namespace

Interval operator*(Interval a, Interval b) {
  return at_corners(a, b, [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; });
}

Interval whole_quotient(Interval a, Interval divisor) {
  if (divisor.least_magnitude() == 0) return {};
  return at_corners(a, divisor, [](double x, double y) { return std::trunc(x / y); });
}

std::vector<Interval> find_intervals(const Graph& graph) {
  std::vector<Interval> intervals;
  for (NodeId id = 0; id < graph.size(); ++id)
    intervals.push_back(within_type(of_node(graph, graph[id], intervals), graph[id].type));
  return intervals;
}

Interval interval_of(const Graph& graph, NodeId id) {
  const auto is_followed = [](const Node& node) {
    return node.is<Constant, Iota, Map, Cast, Reshape, Strided, Pad, Concat, Gather, Reduce>() &&
           scalar_type(node.type) != ScalarType::Float &&
           (node.type != Type::Bool || node.is<Constant>());
  };
  std::set<NodeId, std::greater<>> needed{id};
  for (const NodeId one : needed) {
    if (is_followed(graph[one])) needed.insert(graph[one].inputs.begin(), graph[one].inputs.end());
  }
  std::vector<Interval> intervals(id + 1);
  for (auto one = needed.rbegin(); one != needed.rend(); ++one) {
    const Node& node = graph[*one];
    intervals[*one] =
        within_type(is_followed(node) ? of_node(graph, node, intervals) : Interval(), node.type);
  }
  return intervals[id];
}

}  // namespace litejet::graph
