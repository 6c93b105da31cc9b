#include "import/capacities.h"

#include "graph/fold.h"
#include "graph/merge.h"

namespace litejet::import {
namespace {

using graph::Tensor;

size_t index_of(Tensor input) { return input.node().as<graph::Input>().index; }

/// What `result` is computed from, with constants of its own: it may outlive the model.
graph::Graph extracted(Tensor result, const std::set<graph::NodeId>& sources) {
  graph::Graph part;
  std::map<graph::NodeId, graph::NodeId> copies;
  for (const graph::NodeId id : sources) {
    graph::Node node = result.graph()[id];
    for (graph::NodeId& input : node.inputs) input = copies.at(input);
    if (auto* const constant = std::get_if<graph::Constant>(&node.primitive))
      constant->data = SharedBytes::take({constant->data.view.begin(), constant->data.view.end()});
    copies[id] = part.append(std::move(node)).id();
  }
  part.add_output({&part, copies.at(result.id())});
  return merge_equal_nodes(part);
}

}  // namespace

bool follows_from(Tensor lengths, Tensor tensor) {
  return foldable_sources(tensor.graph(), tensor.node(), {{index_of(lengths), {}}}).has_value();
}

LengthRules::LengthRules(Tensor lengths, const graph::Tensors& guards,
                         const std::vector<graph::Padded>& outputs)
    : input_(index_of(lengths)) {
  graph::Graph& graph = lengths.graph();
  Tensor holds = scalar(graph, Type::Bool, {ScalarType::Bool, 1});
  for (const Tensor guard : guards) holds = holds & guard;
  graph::Tensors parts{reshape(cast(holds, Type::Int32), {1})};
  for (const graph::Padded& output : outputs) {
    const Tensor shape = vector_of(graph, output.lengths());
    const bool is_given = follows_from(lengths, shape);
    ranks_.push_back(is_given ? std::optional(output.rank()) : std::nullopt);
    if (is_given) parts.push_back(shape);
  }
  const Tensor result = concat(parts, 0);
  std::set<graph::NodeId> sources = foldable_sources(graph, result.node(), {{input_, {}}}).value();
  sources.insert(result.id());
  graph_ = extracted(result, sources);
}

std::optional<LengthRules::Shapes> LengthRules::shapes_for(
    const std::vector<int32_t>& lengths) const {
  const SharedBytes given{.view = std::as_bytes(std::span(lengths))};
  const SharedBytes values = fold(graph_, graph_[graph_.outputs()[0]], {{input_, given}}).value();
  int64_t position = 0;
  const auto next = [&] { return read_element(Type::Int32, values.view, position++).bits; };
  if (next() == 0) return std::nullopt;
  Shapes shapes;
  for (const std::optional<size_t>& rank : ranks_) {
    std::optional<Shape>& shape = shapes.emplace_back();
    if (rank) std::ranges::generate(shape.emplace(*rank), next);
  }
  return shapes;
}

}  // namespace litejet::import
