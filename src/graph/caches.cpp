#include "graph/caches.h"

#include <algorithm>

namespace litejet::graph {

bool has_caches(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!graph[id].is<MatMul>()) continue;
    NodeId weights = graph[id].inputs[1];
    while (graph[weights].is<Reshape, Strided, Cast>()) weights = graph[weights].inputs[0];
    if (graph[weights].is<Update>() && graph[graph[weights].inputs[0]].is<Input>() &&
        std::ranges::count(graph.outputs(), weights) > 0)
      return true;
  }
  return false;
}

}  // namespace litejet::graph
