#include "plan/planner.h"

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "plan/memory_layout.h"
#include "plan/tuner.h"

namespace litejet {
namespace {

Capabilities usable_capabilities(const Device& device, const DebugFlags& debug) {
  if (!debug.minimum_limits) return device.capabilities();
  return {.buffer_alignment = device.capabilities().buffer_alignment,
          .max_loop_iterations = device.capabilities().max_loop_iterations};
}

std::vector<int> origins_of(const Candidate& candidate, const graph::Fusion& fusion) {
  std::vector<int> origins;
  for (const size_t task : candidate.tasks)
    std::ranges::copy(fusion.groups[task].origins, std::back_inserter(origins));
  origins.erase(std::ranges::unique(origins).begin(), origins.end());
  return origins;
}

}  // namespace

Plan make_plan(const graph::Graph& graph, const PlanSettings& settings, ProgramPool& pool,
               const Log& log) {
  const Capabilities device = usable_capabilities(pool.device(), settings.debug);
  // The alarm takes one more buffer than the fewest that a kernel may need.
  const bool allows_halves =
      settings.precision != Precision::F32 && device.max_buffers > graph::Limits().max_buffers;
  const graph::Limits limits{device.max_buffers - (allows_halves ? 1 : 0), device.compute_units};
  const graph::Graph legal = legalize(graph, limits);
  const graph::Fusion fusion = fuse(legal, limits, allows_halves);

  std::vector<kernels::Task> tasks;
  tasks.reserve(fusion.groups.size());
  for (const graph::Group& group : fusion.groups) {
    tasks.push_back({legal, fusion, group, device, settings.precision == Precision::F16});
  }
  std::vector<Candidate> candidates = list_candidates(tasks, settings);
  if (settings.tuning != Tuning::None) tune(tasks, settings.tuning, pool, log, candidates);
  const std::vector<size_t> cover = cheapest_cover(candidates);
  std::vector<ChosenKernel> kernels(cover.size());
  parallel_for(cover.size(), [&](size_t i) {
    const Candidate& chosen = candidates[cover[i]];
    kernels[i] = ChosenKernel(tasks[chosen.tasks.back()], chosen.schedules[chosen.winner],
                              pool.device().dialect());
  });

  Plan plan{.checks = graph.checks()};
  std::map<Hash, size_t> programs;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const auto [entry, is_new] =
        programs.try_emplace(Hash().add(kernels[i].source.code), plan.sources.size());
    if (is_new) plan.sources.push_back(kernels[i].source);
    plan.commands.dispatches.push_back(
        {.program = entry->second, .groups = kernels[i].groups, .written = kernels[i].written});
    const Candidate& chosen = candidates[cover[i]];
    plan.steps.push_back({text("{} for {}", kernels[i].description,
                               describe(tasks[chosen.tasks.back()].root().shape)),
                          origins_of(chosen, fusion)});
  }
  lay_out_memory(legal, fusion, kernels, device, settings, plan);
  return plan;
}

}  // namespace litejet
