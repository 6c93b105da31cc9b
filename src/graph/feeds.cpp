#include "graph/feeds.h"

#include <algorithm>

#include "graph/node_facts.h"

namespace litejet::graph {
namespace {

class FeedFinder {
 public:
  FeedFinder(const Graph& graph, const Fusion& fusion)
      : graph_(graph), fusion_(fusion), readers_(graph.size()), is_output_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const NodeId input : graph[id].inputs) readers_[input].push_back(id);
    }
    for (const NodeId id : graph.outputs()) is_output_[id] = true;
    for (size_t i = 0; i < fusion.groups.size(); ++i) {
      for (const NodeId anchor : fusion.groups[i].anchors) owners_[anchor] = i;
      owners_[fusion.groups[i].root] = i;
    }
  }

  std::vector<std::optional<Feed>> run() const {
    std::vector<std::optional<Feed>> feeds(fusion_.groups.size());
    for (size_t i = 0; i < feeds.size(); ++i) {
      const NodeId root = fusion_.groups[i].root;
      if (is_output_[root] || fusion_.placements.contains(root) || graph_[root].is<Update>())
        continue;
      Feed feed{.group = i};
      std::optional<size_t> fed = as_operand(root, feed);
      if (!fed) {
        feed.pad.reset();
        fed = as_lines(root);
      }
      if (fed) feeds[*fed] = feed;
    }
    return feeds;
  }

 private:
  /// Follows reshapes, and then at most one pad, to an anchor.
  std::optional<size_t> as_operand(NodeId id, Feed& feed) const {
    if (readers_[id].size() != 1) return std::nullopt;
    const NodeId next = readers_[id].front();
    const Node& reader = graph_[next];
    if (reader.inputs[0] != id) return std::nullopt;
    if (reader.is<Window, Convolution, MatMul>()) return owners_.at(next);
    if (feed.pad || fusion_.is_stored[next] || !reader.is<Reshape, Pad>()) return std::nullopt;
    if (reader.is<Pad>()) feed.pad = next;
    return as_operand(next, feed);
  }

  /// Every route must keep positions, and end in one group of reductions along the last axis.
  std::optional<size_t> as_lines(NodeId tensor) const {
    std::set<size_t> ends;
    std::set<NodeId> open(readers_[tensor].begin(), readers_[tensor].end());
    while (!open.empty() && ends.size() <= 1) {
      const NodeId id = open.extract(open.begin()).value();
      if (!keeps_positions(graph_[id]) && !graph_[id].is<Reduce>()) return std::nullopt;
      if (const auto owner = owners_.find(id); owner != owners_.end()) {
        ends.insert(owner->second);
      } else {
        open.insert(readers_[id].begin(), readers_[id].end());
      }
    }
    if (ends.size() != 1) return std::nullopt;
    const std::vector<NodeId>& anchors = fusion_.groups[*ends.begin()].anchors;
    if (anchors.empty() || !graph_[anchors[0]].is<Reduce>()) return std::nullopt;
    const Lines lines = reduced_lines(graph_, graph_[anchors[0]]);
    if (lines.inner != 1 || lines.outer * lines.length != graph_[tensor].size())
      return std::nullopt;
    return *ends.begin();
  }

  const Graph& graph_;
  const Fusion& fusion_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<bool> is_output_;
  std::map<NodeId, size_t> owners_;  ///< The group of each root and anchor
};

}  // namespace

std::vector<std::optional<Feed>> find_feeds(const Graph& graph, const Fusion& fusion) {
  return FeedFinder(graph, fusion).run();
}

}  // namespace litejet::graph
