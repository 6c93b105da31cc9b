#include "graph/graph.h"

#include <algorithm>

#include "graph/fold.h"

namespace litejet::graph {
namespace {

/// Larger results stay as expressions, so that quantized weights stay small on the device.
bool is_worth_folding(const Graph& graph, const Node& node) {
  constexpr int64_t kAlwaysSmallBytes = 4096;
  if (node.inputs.empty() || !can_fold(node)) return false;
  int64_t input_bytes = 0;
  for (const NodeId input : node.inputs) {
    if (!graph[input].is<Constant>()) return false;
    input_bytes += byte_count(graph[input].type, graph[input].size());
  }
  // A broadcast scalar costs a kernel nothing, whereas its folded form would be loaded.
  if (node.is<Strided>() && node.size() > graph[node.inputs[0]].size()) return false;
  return byte_count(node.type, node.size()) <= std::max(kAlwaysSmallBytes, 2 * input_bytes);
}

}  // namespace

Tensor Graph::append(Node node) {
  if (node.is<Input>()) inputs_.push_back(nodes_.size());
  nodes_.push_back(std::move(node));
  return {this, nodes_.size() - 1};
}

Tensor Graph::add_input(Type type, Shape shape) {
  const Tensor input = append({.primitive = Input{inputs_.size()}, .type = type, .shape = shape});
  return input.size() == 0 ? add_constant(type, std::move(shape), {}) : input;
}

Tensor Graph::add_constant(Type type, Shape shape, SharedBytes data) {
  return add(Constant{std::move(data)}, {}, type, std::move(shape));
}

Tensor Graph::add(Primitive primitive, const Tensors& inputs, Type type, Shape shape) {
  Node node{.primitive = std::move(primitive),
            .type = type,
            .shape = std::move(shape),
            .origin = origin_};
  for (const Tensor input : inputs) node.inputs.push_back(input.id());
  if (node.size() == 0 || is_worth_folding(*this, node)) {
    node.primitive = Constant{node.size() == 0 ? SharedBytes{} : *fold(*this, node)};
    node.inputs.clear();
  }
  return append(std::move(node));
}

void Graph::add_output(Tensor tensor) {
  // Each output that is computed needs memory, and so a node, of its own.
  const bool is_taken = std::ranges::find(outputs_, tensor.id()) != outputs_.end();
  if (is_taken || tensor.node().is_given()) {
    tensor = add(Reshape{}, {tensor}, tensor.type(), tensor.shape());
  }
  outputs_.push_back(tensor.id());
}

}  // namespace litejet::graph
