#include "graph/views.h"

#include <algorithm>
#include <map>

namespace litejet::graph {
namespace {

int64_t offset_of(int64_t position, const Runs& runs) {
  int64_t offset = 0;
  for (size_t i = runs.size(); i-- > 0; position /= runs[i].size)
    offset += position % runs[i].size * runs[i].stride;
  return offset;
}

std::optional<View> strided(const View& input, const Shape& input_shape, const Node& node) {
  View view{input.tensor, input.first, std::vector<Runs>(node.shape.size())};
  for (size_t axis = 0; axis < input.axes.size(); ++axis) {
    const auto [from, start, step] = node.as<Strided>().axes[axis];
    Runs runs = input.axes[axis];
    view.first += offset_of(start, runs);
    if (step == 0 || node.shape[from] == 1) continue;
    const bool is_whole = step == 1 && node.shape[from] == input_shape[axis];
    if (!view.axes[from].empty() || (!is_whole && runs.size() != 1)) return std::nullopt;
    if (!is_whole) runs[0] = {node.shape[from], runs[0].stride * step};
    view.axes[from] = std::move(runs);
  }
  for (size_t axis = 0; axis < node.shape.size(); ++axis) {
    if (view.axes[axis].empty() && node.shape[axis] > 1) view.axes[axis] = {{node.shape[axis], 0}};
  }
  return view;
}

}  // namespace

Runs View::runs() const {
  Runs all;
  for (const Runs& axis : axes) {
    for (const Run& run : axis) {
      if (run.size == 1) continue;
      if (all.empty() || all.back().stride != run.size * run.stride) all.emplace_back();
      all.back() = {all.back().size * run.size, run.stride};
    }
  }
  return all;
}

std::optional<View> View::reshaped(const Shape& shape) const {
  Runs rest = runs();
  View view{tensor, first, std::vector<Runs>(shape.size())};
  for (size_t axis = shape.size(); axis-- > 0;) {
    for (int64_t wanted = shape[axis]; wanted > 1;) {
      Run& run = rest.back();
      const int64_t taken = std::min(wanted, run.size);
      if (std::max(wanted, run.size) % taken != 0) return std::nullopt;
      view.axes[axis].insert(view.axes[axis].begin(), {taken, run.stride});
      wanted /= taken;
      run = {run.size / taken, run.stride * taken};
      if (run.size == 1) rest.pop_back();
    }
  }
  return view;
}

View dense_view(const Graph& graph, NodeId id) {
  return View{id, 0, {{{graph[id].size(), 1}}}}.reshaped(graph[id].shape).value();
}

std::optional<Runs> undo_transposition(const Graph& graph, const View& view) {
  constexpr int64_t kShortestRun = 16;
  const Runs runs = view.runs();
  if (runs.size() < 2 || runs.back().stride != 1 || runs.back().size % kShortestRun != 0)
    return std::nullopt;
  std::map<int64_t, Run> by_stride;
  int64_t size = 1;
  for (size_t i = runs.size(); i-- > 0; size *= runs[i].size)
    by_stride[runs[i].stride] = {runs[i].size, size};
  Runs undone;
  int64_t covered = 1;
  for (const auto& [stride, run] : by_stride) {
    if (stride != covered) return std::nullopt;
    undone.insert(undone.begin(), run);
    covered *= run.size;
  }
  return covered == size && size == graph[view.tensor].size() ? std::optional(undone)
                                                              : std::nullopt;
}

NodeId viewed_node(const Graph& graph, NodeId id, const std::function<bool(NodeId)>& passes) {
  while (graph[id].is<Reshape, Strided>() && passes(id)) id = graph[id].inputs[0];
  return id;
}

std::optional<View> find_view(const Graph& graph, NodeId id, NodeId viewed, const View& given) {
  const Node& node = graph[id];
  if (id == viewed) return given.reshaped(node.shape);
  const std::optional<View> input = find_view(graph, node.inputs[0], viewed, given);
  if (!input) return std::nullopt;
  return node.is<Reshape>() ? input->reshaped(node.shape)
                            : strided(*input, graph[node.inputs[0]].shape, node);
}

}  // namespace litejet::graph
