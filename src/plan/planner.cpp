#include "plan/planner.h"

#include <map>
#include <random>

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

ChosenKernel first_choice(const kernels::Task& task, Dialect dialect, const DebugFlags& debug) {
  const kernels::Schedules schedules = kernels::schedules_for(task);
  if (!debug.any_schedule) return {schedules.front(), dialect};
  // Seeded by the task, so that a failure repeats.
  std::mt19937_64 random(static_cast<uint64_t>(task.root().size()) * task.graph.size() +
                         task.group.root);
  return {schedules[random() % schedules.size()], dialect};
}

}  // namespace

Plan make_plan(const graph::Graph& graph, const PlanSettings& settings, ProgramPool& pool,
               const Log& log) {
  const Capabilities device = usable_capabilities(pool.device(), settings.debug);
  const graph::Limits limits{device.max_buffers, device.compute_units};
  const graph::Graph legal = legalize(graph, limits);
  const graph::Fusion fusion = fuse(legal, limits, settings.precision != Precision::F32);

  std::vector<kernels::Task> tasks;
  tasks.reserve(fusion.groups.size());
  for (const graph::Group& group : fusion.groups) {
    tasks.push_back({legal, fusion, group, device, settings.precision == Precision::F16});
  }
  std::vector<ChosenKernel> kernels(tasks.size());
  parallel_for(tasks.size(), [&](size_t i) {
    kernels[i] = first_choice(tasks[i], pool.device().dialect(), settings.debug);
  });
  if (settings.tuning != Tuning::None) tune(tasks, settings.tuning, pool, log, kernels);

  Plan plan{.checks = graph.checks()};
  std::map<Hash, size_t> programs;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const auto [entry, is_new] =
        programs.try_emplace(Hash().add(kernels[i].source.code), plan.sources.size());
    if (is_new) plan.sources.push_back(kernels[i].source);
    plan.commands.dispatches.push_back(
        {.program = entry->second, .groups = kernels[i].groups, .written = kernels[i].written});
    plan.steps.push_back(
        {text("{} for {}", kernels[i].description, describe(tasks[i].root().shape)),
         fusion.groups[i].origins});
  }
  lay_out_memory(legal, fusion, kernels, device, settings, plan);
  return plan;
}

}  // namespace litejet
