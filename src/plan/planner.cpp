#include "plan/planner.h"

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "graph/merge.h"
#include "plan/bundles.h"
#include "plan/copies.h"
#include "plan/slots.h"
#include "plan/tuner.h"

namespace litejet {
namespace {

Capabilities usable_capabilities(const Device& device, const DebugFlags& debug) {
  if (!debug.minimum_limits) return device.capabilities();
  return {.buffer_alignment = device.capabilities().buffer_alignment,
          .max_loop_iterations = device.capabilities().max_loop_iterations};
}

/// Its result is so small that a dispatch is a good part of its cost.
bool is_small(const kernels::Task& task) {
  const int64_t most = task.group.anchors.empty() ? 1 << 17 : 1 << 15;
  const graph::Node& root = task.root();
  return (root.is<graph::Update>() ? task.graph[root.inputs[1]] : root).size() <= most;
}

void describe_candidate(const Candidate& candidate, const std::vector<kernels::Task>& tasks,
                        Plan::Step& step) {
  step.schedule += text("{}{} for {}", step.schedule.empty() ? "" : ", beside ",
                        candidate.schedules[candidate.winner].description,
                        describe(tasks[candidate.tasks.back()].root().shape));
  for (const size_t task : candidate.tasks)
    std::ranges::copy(tasks[task].group.origins, std::back_inserter(step.origins));
  step.origins.erase(std::ranges::unique(step.origins).begin(), step.origins.end());
}

}  // namespace

Plan make_plan(const graph::Graph& graph, const PlanSettings& settings, ProgramPool& pool,
               const Log& log) {
  const Capabilities device = usable_capabilities(pool.device(), settings.debug);
  // The alarm takes one more buffer than the fewest that a kernel may need.
  const bool allows_halves =
      settings.precision != Precision::F32 && device.max_buffers > graph::Limits().max_buffers;
  const graph::Limits limits{device.max_buffers - (allows_halves ? 1 : 0), device.compute_units,
                             shares_dispatches(device, settings)};
  const graph::Graph legal = legalize(merge_equal_nodes(graph), limits);
  const graph::Fusion fusion = fuse(legal, limits, allows_halves);

  std::vector<kernels::Task> tasks;
  tasks.reserve(fusion.groups.size());
  for (const graph::Group& group : fusion.groups) {
    tasks.push_back({legal, fusion, group, device, settings.precision == Precision::F16});
  }
  std::vector<Candidate> candidates = list_candidates(tasks, settings);
  if (settings.tuning != Tuning::None) tune(tasks, settings.tuning, pool, log, candidates);
  const std::vector<size_t> cover = cheapest_cover(candidates);
  std::vector<kernels::BuiltKernel> built(cover.size());
  parallel_for(cover.size(), [&](size_t i) {
    const Candidate& chosen = candidates[cover[i]];
    built[i] = build(tasks[chosen.tasks.back()], chosen.schedules[chosen.winner]);
  });
  std::vector<bool> may_share(cover.size());
  for (size_t i = 0; i < cover.size(); ++i)
    may_share[i] = limits.has_chains && is_small(tasks[candidates[cover[i]].tasks.back()]);
  const std::vector<std::vector<size_t>> bundles = find_bundles(built, may_share, device);

  Plan plan{.checks = graph.checks()};
  plan.steps.resize(bundles.size());
  std::vector<ChosenKernel> kernels(bundles.size());
  parallel_for(bundles.size(), [&](size_t i) {
    std::vector<kernels::BuiltKernel> parts;
    for (const size_t part : bundles[i]) {
      parts.push_back(std::move(built[part]));
      describe_candidate(candidates[cover[part]], tasks, plan.steps[i]);
    }
    kernels[i] =
        ChosenKernel(join(std::move(parts)), plan.steps[i].schedule, pool.device().dialect());
  });
  std::map<Hash, size_t> programs;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const auto [entry, is_new] =
        programs.try_emplace(Hash().add(kernels[i].source.code), plan.sources.size());
    if (is_new) plan.sources.push_back(kernels[i].source);
    plan.dispatches.push_back(
        {.program = entry->second, .groups = kernels[i].groups, .written = kernels[i].written});
  }
  name_slots(legal, fusion, kernels, device, settings, plan);
  add_copies(device, pool.device().dialect(), plan);
  return plan;
}

}  // namespace litejet
