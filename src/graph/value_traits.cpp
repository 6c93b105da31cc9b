#include "graph/value_traits.h"

namespace litejet::graph {
namespace {

/// Past this, an offset leaves 16 bits a step of an eighth.
constexpr double kLargeOffset = 0x1p7;
/// Fewer terms than this can all be near zero by chance.
constexpr int64_t kFewestInNorm = 8;
constexpr double kStretched = HUGE_VAL;

bool is_norm(const ValueTraits& x) { return x.steadiness >= Steadiness::Norm; }
bool divides_as_norm(const ValueTraits& x) { return is_norm(x) && !x.is_clear_of_zero(); }

/// Of a sum, or a choice, of `a` and `b`.
ValueTraits either(const ValueTraits& a, const ValueTraits& b) {
  const auto is_raw = [](const ValueTraits& x) {
    return x.is_raw || (x.is_static && x.size > kLargeOffset);
  };
  return {.size = std::max(a.size, b.size),
          .steadiness = std::min(a.steadiness, b.steadiness),
          .is_raw = is_raw(a) || is_raw(b)};
}

/// Gains that differ by channel and stay near 1, such as a PReLU's, do not pile up over layers.
double gain_of(const ValueTraits& x) {
  constexpr double kNearOne = 16;
  const bool varies = x.is_static && x.interval.low != x.interval.high;
  return varies && x.size > 1 && x.size <= kNearOne ? 1 : x.size;
}

ValueTraits of_product(const ValueTraits& a, const ValueTraits& b) {
  if (a.is_normaliser || b.is_normaliser) {
    const ValueTraits& other = a.is_normaliser ? b : a;
    return {.size = other.is_static ? other.size : 1};
  }
  return {.size = a.size == 0 || b.size == 0 ? 0 : gain_of(a) * gain_of(b),
          .steadiness = std::min(a.steadiness, b.steadiness),
          .is_raw = (a.is_raw || a.is_static) && (b.is_raw || b.is_static)};
}

ValueTraits of_inverse(const ValueTraits& x) {
  return {.size = 1 / x.interval.least_magnitude(),
          .steadiness = x.is_static ? x.steadiness : Steadiness::None,
          .is_static = x.is_static,
          .is_raw = x.is_raw,
          .is_normaliser = divides_as_norm(x)};
}

ValueTraits of_root(const ValueTraits& x) {
  return {.size = std::isinf(x.size) ? 1 : std::sqrt(x.size),
          .steadiness = x.steadiness,
          .is_raw = x.is_raw};
}

ValueTraits of_map(const Node& node, const ValueTraits& a, const ValueTraits& b,
                   const ValueTraits& last) {
  switch (node.as<Map>().op) {
    case ScalarOp::Add: return either(a, b);
    case ScalarOp::Sub: {
      // A variance, as the mean of the squares less the square of the mean.
      const bool is_variance =
          a.steadiness == Steadiness::Norm && b.steadiness == Steadiness::Magnitude;
      ValueTraits difference = either(a, b);
      difference.steadiness = is_variance ? Steadiness::Norm : Steadiness::None;
      return difference;
    }
    case ScalarOp::AtLeast:
    case ScalarOp::AtMost: return b.is_static ? a : either(a, b);
    case ScalarOp::Select: return either(b, last);
    case ScalarOp::Mul:
      if (node.inputs[0] != node.inputs[1]) return of_product(a, b);
      return {.size = kStretched, .steadiness = Steadiness::Magnitude, .is_raw = a.is_raw};
    case ScalarOp::Div: return of_product(a, of_inverse(b));
    case ScalarOp::Reciprocal:
    case ScalarOp::Rsqrt: return of_inverse(a);
    case ScalarOp::Sqrt: return of_root(a);
    case ScalarOp::Pow:
      if (!is_norm(a) || !b.is_static) return {.size = kStretched};
      return b.interval.high < 0 ? of_inverse(a) : a;
    case ScalarOp::Exp: return {.size = kStretched, .steadiness = Steadiness::Exponential};
    case ScalarOp::Log:
    case ScalarOp::Cos:
    case ScalarOp::Erfc:
    case ScalarOp::Atan2: return {};
    case ScalarOp::Abs:
      return {.size = a.size, .steadiness = Steadiness::Magnitude, .is_raw = a.is_raw};
    default: return {.size = a.size, .is_raw = a.is_raw};
  }
}

ValueTraits of_reduction(ScalarOp op, ValueTraits x, int64_t terms) {
  if (op == ScalarOp::Mul) return {.size = kStretched};
  if (op == ScalarOp::Add) x.size *= static_cast<double>(terms);
  if (op != ScalarOp::Min && x.steadiness == Steadiness::Magnitude && terms >= kFewestInNorm)
    x.steadiness = Steadiness::Norm;
  return x;
}

/// Trained layers keep their activations near 1. Integer weights leave a scale still to come.
ValueTraits of_weighted_sum(const ValueTraits& x, const ValueTraits& weights, Type weight_type) {
  if (!x.is_modest() || !weights.is_modest()) return {.size = of_product(x, weights).size};
  return {.size = scalar_type(weight_type) == ScalarType::Float ? 1 : weights.size};
}

ValueTraits of_float(const Graph& graph, const Node& node, const std::vector<ValueTraits>& known) {
  if (node.is_given()) return {.is_raw = true};
  const ValueTraits& first = known[node.inputs[0]];
  const ValueTraits& last = known[node.inputs.back()];
  if (node.is<Map>())
    return of_map(node, first, known[node.inputs[node.inputs.size() > 1 ? 1 : 0]], last);
  if (node.is_weighted_sum()) return of_weighted_sum(first, last, graph[node.inputs[1]].type);
  if (node.is<Reduce>())
    return of_reduction(node.as<Reduce>().op, first, graph[node.inputs[0]].shape[1]);
  if (node.is<Scan, Scatter>()) {
    // Some results have one term or none, so they are no norms.
    const Shape& terms = graph[node.inputs[0]].shape;
    const ValueTraits most = node.is<Scan>() ? of_reduction(node.as<Scan>().op, first, terms[1])
                                             : of_reduction(node.as<Scatter>().op, first, terms[0]);
    return {.size = most.size, .is_raw = most.is_raw};
  }
  if (node.is<Window>()) {
    const auto& window = node.as<Window>();
    return of_reduction(window.op, first, window.rows.size * window.columns.size);
  }
  if (node.is<Update>()) return either(first, known[node.inputs[1]]);
  if (!node.is<Pad, Concat>()) return first;
  ValueTraits result = first;
  for (const NodeId input : node.inputs) result = either(result, known[input]);
  return result;
}

}  // namespace

std::vector<ValueTraits> find_value_traits(const Graph& graph) {
  const std::vector<Interval> intervals = find_intervals(graph);
  std::vector<ValueTraits> all;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const Interval interval = intervals[id];
    const bool is_static = !node.is_given() && std::ranges::all_of(node.inputs, [&](NodeId input) {
      return all[input].is_static;
    });
    ValueTraits traits{.size = interval.largest_magnitude(), .is_raw = !is_static};
    if (is_static) {
      // Adding or multiplying by a constant that is not negative cancels nothing.
      if (interval.low >= 0) traits.steadiness = Steadiness::Exponential;
    } else if (scalar_type(node.type) == ScalarType::Float) {
      traits = of_float(graph, node, all);
    }
    traits.interval = interval;
    traits.size = std::clamp(traits.size, interval.least_magnitude(), interval.largest_magnitude());
    traits.is_static = is_static;
    traits.is_raw = traits.is_raw && interval.largest_magnitude() > kLargeOffset;
    all.push_back(traits);
  }
  return all;
}

}  // namespace litejet::graph
