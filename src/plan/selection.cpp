#include "plan/selection.h"

#include <algorithm>

#include "base/parallel.h"
#include "graph/merge.h"
#include "graph/tile_preparation.h"
#include "plan/tuner.h"

namespace litejet {
namespace {

/// Its result is so small that a dispatch is a good part of its cost.
bool is_small(const kernels::Task& task) {
  const int64_t most = task.group.anchors.empty() ? 1 << 17 : 1 << 15;
  const graph::Node& root = task.root();
  return (root.is<graph::Update>() ? task.graph[root.inputs[1]] : root).size() <= most;
}

SelectedKernel build_winner(const Candidate& candidate, const std::vector<kernels::Task>& tasks,
                            bool shares) {
  const kernels::Task& last = tasks[candidate.tasks.back()];
  const kernels::Schedule& schedule = candidate.schedules[candidate.winner];
  Plan::Step step{text("{} for {}", schedule.description, describe(last.root().shape))};
  for (const size_t task : candidate.tasks) add_step(step, {"", tasks[task].group.origins}, "");
  kernels::BuiltKernel built = build(last, schedule);
  const bool may_share = shares && is_small(last) && built.kernel.views.empty();
  return {std::move(built), std::move(step), last.group.root, schedule.estimated_cycles, may_share};
}

}  // namespace

std::vector<std::pair<graph::NodeId, bool>> accesses_of(const kernels::BuiltKernel& built) {
  std::vector<std::pair<graph::NodeId, bool>> accesses;
  auto argument = built.arguments.begin();
  for (const shader::Buffer& buffer : built.kernel.buffers) {
    if (buffer.kind == shader::BufferKind::Shared) continue;
    if (const auto* tensor = std::get_if<graph::NodeId>(&*argument++))
      accesses.emplace_back(*tensor, buffer.kind == shader::BufferKind::Output);
  }
  return accesses;
}

bool is_read(const Selection& selection, graph::NodeId tensor) {
  const auto reads = [&](const SelectedKernel& kernel) {
    return std::ranges::count(accesses_of(kernel.built), std::pair(tensor, false)) > 0;
  };
  for (graph::NodeId id = tensor; id < selection.graph.size(); ++id) {
    const graph::Node& node = selection.graph[id];
    if (node.is<graph::Loop>() && std::ranges::count(node.inputs, tensor) > 0) return true;
  }
  return std::ranges::any_of(selection.kernels, reads);
}

void add_step(Plan::Step& whole, const Plan::Step& part, std::string_view joint) {
  whole.schedule += text("{}{}", whole.schedule.empty() ? "" : joint, part.schedule);
  std::ranges::copy(part.origins, std::back_inserter(whole.origins));
  whole.origins.erase(std::ranges::unique(whole.origins).begin(), whole.origins.end());
}

Selection select_kernels(const graph::Graph& graph, const Capabilities& device,
                         const PlanSettings& settings, ProgramPool& pool, const Log& log) {
  // The alarm takes one more buffer than the fewest that a kernel may need.
  const bool allows_halves =
      settings.precision != Precision::F32 && device.max_buffers > graph::Limits().max_buffers;
  const graph::Limits limits{device.max_buffers - (allows_halves ? 1 : 0), device.compute_units,
                             shares_dispatches(device, settings)};
  Selection selection{legalize(merge_equal_nodes(graph), limits)};
  selection.fusion = fuse(selection.graph, limits, allows_halves);
  if (device.tensor_tiles) {
    const auto least =
        settings.debug.schedule[0] != 0 ? graph::LargeWork{0, 0, 0, 0} : graph::LargeWork();
    if (auto prepared = prepare_for_tiles(selection.graph, selection.fusion, least)) {
      selection.graph = std::move(*prepared);
      selection.fusion = fuse(selection.graph, limits, allows_halves);
    }
  }

  std::vector<kernels::Task> tasks;
  tasks.reserve(selection.fusion.groups.size());
  for (const graph::Group& group : selection.fusion.groups) {
    tasks.push_back(
        {selection.graph, selection.fusion, group, device, settings.precision == Precision::F16});
  }
  std::vector<Candidate> candidates = list_candidates(tasks, settings);
  if (settings.tuning != Tuning::None) tune(tasks, settings.tuning, pool, log, candidates);
  const std::vector<size_t> cover = cheapest_cover(candidates);
  selection.kernels.resize(cover.size());
  parallel_for(cover.size(), [&](size_t i) {
    selection.kernels[i] = build_winner(candidates[cover[i]], tasks, limits.has_chains);
  });
  return selection;
}

}  // namespace litejet
