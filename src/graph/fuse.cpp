// Walks the graph backwards. A node joins the group of its readers where that repeats no real work;
// otherwise it is stored, and starts a group of its own.
#include "graph/fuse.h"

#include <algorithm>

#include "graph/node_facts.h"

namespace litejet::graph {
namespace {

/// Bounds the size of a kernel, and so its compile time.
constexpr size_t kMaxGroupCost = 256;
/// Computing an element this often is cheaper than a trip through memory.
constexpr double kMaxRepeats = 2;
/// Computing this many elements again is cheaper than a dispatch.
constexpr double kNegligibleWork = 1 << 14;
/// Stands for all of a kernel's constants, which share one buffer.
constexpr NodeId kConstants = SIZE_MAX;

/// One way in which a group reads a tensor.
struct Use {
  size_t group = 0;
  /// Zero while element i is read for element i of the root (or for line i, if `lines` is set).
  /// Otherwise it tells apart the routes by which elements were moved.
  size_t moved_by = 0;
  std::optional<Lines> lines;
  double repeats = 1;       ///< How often each element is read
  bool is_operand = false;  ///< Of a convolution, product or window, or the boxes to suppress

  bool operator==(const Use&) const = default;
};

struct OpenGroup {
  Group group;
  std::set<NodeId> buffers;  ///< What it reads so far
  size_t cost = 0;
};

/// A large table of vectors is an embedding: weights like any others.
bool is_embedding(const Node& table) {
  constexpr int64_t kFewestElements = 1 << 16;
  constexpr int64_t kShortestVector = 8;
  return table.is<Constant>() && table.size() >= kFewestElements &&
         table.shape.back() >= kShortestVector;
}

/// The type of each node in memory, before any computed tensor is narrowed.
std::vector<Type> given_types(const Graph& graph, const std::vector<Narrowing>& narrowings) {
  std::vector<Type> types;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    types.push_back(node.type);
    if (node.is<Gather>() && narrowings[node.inputs[0]].may_be_stored &&
        is_embedding(graph[node.inputs[0]]))
      types[node.inputs[0]] = Type::Float16;
  }
  return types;
}

class Fuser {
 public:
  Fuser(const Graph& graph, const Limits& limits, bool allows_halves)
      : graph_(graph),
        limits_(limits),
        facts_(gather_facts(graph)),
        uses_(graph.size()),
        fusion_{.is_stored = std::vector<bool>(graph.size()),
                .allows_halves = allows_halves,
                .narrowings =
                    allows_halves ? find_narrowings(graph) : std::vector<Narrowing>(graph.size())} {
    fusion_.storage = given_types(graph, fusion_.narrowings);
  }

  Fusion run() {
    for (NodeId id = graph_.size(); id-- > 0;) {
      const Node& node = graph_[id];
      if (node.is_given()) {
        fusion_.is_stored[id] = true;
      } else if (facts_[id].is_free) {
        pass_on_uses(id);
      } else if (fusion_.placements.contains(id)) {
        store(id, fusion_.storage[fusion_.placements.at(id).whole]);
      } else if (can_join(id)) {
        join(id);
      } else if (facts_[id].is_output || !uses_[id].empty()) {
        store(id, suits_halves(id) ? Type::Float16 : node.type);
      }
    }
    for (size_t i = groups_.size(); i-- > 0;) {
      Group& group = fusion_.groups.emplace_back(std::move(groups_[i].group));
      std::ranges::reverse(group.anchors);
      std::ranges::reverse(group.origins);
      group.reads = std::move(groups_[i].buffers);
      group.reads.erase(kConstants);
    }
    return std::move(fusion_);
  }

 private:
  void store(NodeId id, Type storage) {
    fusion_.is_stored[id] = true;
    fusion_.storage[id] = storage;
    if (graph_[id].is<Concat>() && !fusion_.placements.contains(id) && place_parts(id)) return;
    if (is_copy(graph_[id]) && place_original(id)) return;
    if (graph_[id].is<Update>()) place_updated(id);
    uses_[id] = {Use{.group = groups_.size()}};
    groups_.push_back({.group = {.root = id}});
    join(id);
  }

  void place_updated(NodeId update) {
    const auto placed = fusion_.placements.find(update);
    const NodeId whole = placed == fusion_.placements.end() ? update : placed->second.whole;
    const NodeId old = graph_[update].inputs[0];
    if (graph_[old].is<Input>()) {
      fusion_.updated_inputs[old] = whole;
    } else {
      fusion_.placements[old] = {whole, 0, {{graph_[old].size(), 1}}};
    }
  }

  /// Those whose elements its kernel reads.
  std::span<const NodeId> read_inputs(NodeId id) const {
    return std::span(graph_[id].inputs).subspan(graph_[id].is<Update>() ? 1 : 0);
  }

  bool can_lie_in(NodeId part, NodeId whole) const {
    const bool is_movable = !facts_[part].is_free && !facts_[part].is_output &&
                            !graph_[part].is_given() && !graph_[part].is<Update>();
    const bool would_narrow =
        !fusion_.narrowings[part].may_be_stored && fusion_.storage[whole] != graph_[whole].type;
    return is_movable && !would_narrow && !fusion_.placements.contains(part);
  }

  /// Has the kernel that makes a tensor write straight into a transposed copy of it.
  bool place_original(NodeId copy) {
    const NodeId moved = graph_[copy].inputs[0];
    const NodeId original =
        viewed_node(graph_, moved, [&](NodeId id) { return facts_[id].is_free; });
    const std::optional<View> view = find_view(graph_, moved, original);
    const std::optional<Runs> runs = view ? undo_transposition(graph_, *view) : std::nullopt;
    if (!runs || !can_lie_in(original, copy)) return false;
    fusion_.placements[original] = {copy, 0, *runs};
    return true;
  }

  /// Has the kernels that make a concatenation's parts write straight into it, if that adds none.
  bool place_parts(NodeId id) {
    const Node& whole = graph_[id];
    const int64_t runs = element_count(std::span(whole.shape).first(whole.as<Concat>().axis));
    std::map<NodeId, Placement> parts;
    int64_t first = 0;
    int without_kernel = 0;
    for (NodeId part : whole.inputs) {
      while (facts_[part].is_free && graph_[part].is<Reshape>()) part = graph_[part].inputs[0];
      const int64_t run = graph_[part].size() / runs;
      const Placement placement{id, first, {{runs, whole.size() / runs}, {run, 1}}};
      if (!can_lie_in(part, id) || !parts.try_emplace(part, placement).second) return false;
      without_kernel += facts_[part].source || !uses_[part].empty() ? 0 : 1;
      first += run;
    }
    if (without_kernel > 1) return false;
    fusion_.placements.merge(parts);
    return true;
  }

  /// Only what passes between convolutions and products is narrowed: that is where the bytes are.
  bool suits_halves(NodeId id) const {
    if (is_copy(graph_[id])) return graph_[id].type == Type::Float32;
    if (!fusion_.narrowings[id].may_be_stored || facts_[id].is_output || graph_[id].is<Update>())
      return false;
    const std::optional<NodeId> source = facts_[id].source;
    if (source && is_vector_product(graph_[*source])) return false;
    return (source && graph_[*source].is_layer()) ||
           std::ranges::any_of(uses_[id], &Use::is_operand);
  }

  std::set<NodeId> buffers_after_joining(NodeId id) const {
    std::set<NodeId> buffers = groups_[uses_[id].front().group].buffers;
    buffers.erase(id);
    for (const NodeId input : read_inputs(id)) {
      const NodeFacts& fact = facts_[input];
      if (fact.needs_constants) buffers.insert(kConstants);
      if (!fact.is_free || fact.viewed) buffers.insert(fact.viewed.value_or(input));
    }
    return buffers;
  }

  /// Whether `anchor` could belong to the group that reads it, or its tail, through `use`.
  bool accepts_anchor(NodeId anchor, const Use& use) const {
    const std::vector<NodeId>& others = groups_[use.group].group.anchors;
    if (use.moved_by != 0) return false;
    if (is_vector_product(graph_[anchor]) && facts_[groups_[use.group].group.root].source != anchor)
      return false;
    if (!graph_[anchor].is<Reduce>()) return others.empty() && !use.lines;
    const Lines lines = reduced_lines(graph_, graph_[anchor]);
    if (use.lines && *use.lines != lines) return false;
    return others.empty() ||
           (graph_[others[0]].is<Reduce>() && reduced_lines(graph_, graph_[others[0]]) == lines);
  }

  bool can_join(NodeId id) const {
    const std::vector<Use>& uses = uses_[id];
    if (facts_[id].is_output || uses.empty() || graph_[id].is<Update>()) return false;
    double repeats = 0;
    for (const Use& use : uses) {
      if (use.group != uses.front().group || use.is_operand) return false;
      repeats += use.repeats;
    }
    // An anchor is let in past the bound, since its tail is in already.
    const bool has_room =
        graph_[id].is_anchor() || groups_[uses.front().group].cost + uses.size() <= kMaxGroupCost;
    if (!has_room || std::ssize(buffers_after_joining(id)) >= limits_.max_buffers) return false;
    // A tail stays with its anchor, or the anchor would store raw sums.
    if (const std::optional<NodeId> source = facts_[id].source) {
      return std::ranges::all_of(uses,
                                 [&](const Use& use) { return accepts_anchor(*source, use); });
    }
    return repeats <= kMaxRepeats ||
           repeats * static_cast<double>(graph_[id].size()) <= kNegligibleWork;
  }

  void join(NodeId id) {
    OpenGroup& open = groups_[uses_[id].front().group];
    open.buffers = buffers_after_joining(id);
    open.cost += uses_[id].size();
    if (graph_[id].is_anchor()) open.group.anchors.push_back(id);
    std::vector<int>& origins = open.group.origins;
    if (origins.empty() || origins.back() != graph_[id].origin)
      origins.push_back(graph_[id].origin);
    pass_on_uses(id);
  }

  Use use_of_input(NodeId id, NodeId input, Use use) const {
    const Node& node = graph_[id];
    if (keeps_positions(node)) return use;
    if (node.is<Reduce>()) return {.group = use.group};
    if (node.is<Update>() || node.is_ordering()) {
      const bool is_read_often = node.is<Suppress>() && input == node.inputs[0];
      return {.group = use.group, .moved_by = 2 * id + 1, .is_operand = is_read_often};
    }
    use.is_operand = use.is_operand || node.is_anchor();
    // A copy only moves elements, so its padding repeats no work.
    if (!node.is<Pad>() || !is_copy(graph_[groups_[use.group].group.root]))
      use.repeats *= static_cast<double>(node.size()) / static_cast<double>(graph_[input].size());
    use.lines = use.moved_by == 0 && !use.lines ? broadcast_lines(graph_, node) : std::nullopt;
    // Mixed with what came before, so that two routes through one view count as two.
    if (!use.lines) use.moved_by = (use.moved_by * graph_.size() + id) * 2 + 1;
    return use;
  }

  void pass_on_uses(NodeId id) {
    if (facts_[id].is_free && !facts_[id].viewed) return;
    for (const NodeId input : read_inputs(id)) {
      for (const Use& use : uses_[id]) {
        const Use passed = use_of_input(id, input, use);
        if (std::ranges::find(uses_[input], passed) == uses_[input].end())
          uses_[input].push_back(passed);
      }
    }
  }

  const Graph& graph_;
  Limits limits_;
  std::vector<NodeFacts> facts_;
  std::vector<std::vector<Use>> uses_;
  std::vector<OpenGroup> groups_;
  Fusion fusion_;
};

}  // namespace

Fusion fuse(const Graph& graph, const Limits& limits, bool allows_halves) {
  return Fuser(graph, limits, allows_halves).run();
}

}  // namespace litejet::graph
