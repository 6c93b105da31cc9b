#include "graph/wide_values.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/half.h"

namespace litejet::graph {
namespace {

bool holds_large_values(ByteView floats) {
  bool found = false;
  for (size_t offset = 0; offset < floats.size(); offset += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &floats[offset], sizeof(float));
    found |= std::fabs(value) > kLargestHalf;
  }
  return found;
}

bool map_may_be_wide(const Graph& graph, const Node& node, bool any_input_is_wide) {
  switch (node.as<Map>().op) {
    case ScalarOp::Exp:
    case ScalarOp::Pow: return true;
    case ScalarOp::Mul: return any_input_is_wide || node.inputs[0] == node.inputs[1];
    case ScalarOp::Div: return graph[node.inputs[0]].is_wide && !graph[node.inputs[1]].is_wide;
    case ScalarOp::Sqrt:
    case ScalarOp::Rsqrt:
    case ScalarOp::Log:
    case ScalarOp::Sin:
    case ScalarOp::Cos:
    case ScalarOp::Tanh:
    case ScalarOp::Erf:
    case ScalarOp::Atan2: return false;
    default: return any_input_is_wide;
  }
}

/// Whether a node is a square or a magnitude, or a sum or multiple of such.
bool is_power(const Node& node, const std::vector<bool>& powers) {
  const bool inherited = std::ranges::any_of(node.inputs, [&](NodeId id) { return powers[id]; });
  if (!node.is<Map>()) return inherited && !node.is<Convolution>();
  switch (node.as<Map>().op) {
    case ScalarOp::Abs:
    case ScalarOp::Pow: return true;
    case ScalarOp::Mul: return inherited || node.inputs[0] == node.inputs[1];
    case ScalarOp::Div: return powers[node.inputs[0]];
    case ScalarOp::Add:
    case ScalarOp::Sqrt:
    case ScalarOp::Max:
    case ScalarOp::Min: return inherited;
    default: return false;
  }
}

}  // namespace

void widen_log_spectra(Graph& graph) {
  std::vector<bool> powers(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) powers[id] = is_power(graph[id], powers);
  std::vector<bool> is_source(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    const Node& node = graph[id];
    const bool is_logarithm = node.is<Map>() && node.as<Map>().op == ScalarOp::Log;
    if (!is_source[id] && !(is_logarithm && powers[node.inputs[0]])) continue;
    for (const NodeId input : node.inputs) is_source[input] = true;
    if (is_source[id]) graph.set_wide({&graph, id}, node.type == Type::Float32);
  }
}

bool may_be_wide(const Graph& graph, const Node& node) {
  if (node.type != Type::Float32) return false;
  if (node.is<Constant>()) return holds_large_values(node.as<Constant>().data.view);
  const bool inherited =
      std::ranges::any_of(node.inputs, [&](NodeId id) { return graph[id].is_wide; });
  if (node.is<Map>()) return map_may_be_wide(graph, node, inherited);
  if (node.is<Cast>()) {
    const Type from = graph[node.inputs[0]].type;
    return from == Type::Int16 || from == Type::Int32 || from == Type::Int64;
  }
  if (node.is<Reduce>()) {
    const ScalarOp op = node.as<Reduce>().op;
    return inherited || op == ScalarOp::Add || op == ScalarOp::Mul;
  }
  return inherited ||
         (node.is<Window>() && node.as<Window>().op == ScalarOp::Add && node.inputs.size() == 1);
}

}  // namespace litejet::graph
