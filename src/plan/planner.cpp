#include "plan/planner.h"

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "plan/bundles.h"
#include "plan/copies.h"
#include "plan/slots.h"
#include "plan/small_loops.h"

namespace litejet {
namespace {

using Dispatches = std::vector<Dispatch>;

Capabilities usable_capabilities(const Capabilities& offered, const DebugFlags& debug,
                                 int max_threads) {
  Capabilities usable = offered;
  if (debug.minimum_limits) {
    usable = {.dialect = offered.dialect,
              .buffer_alignment = offered.buffer_alignment,
              .max_loop_iterations = offered.max_loop_iterations};
  }
  if (debug.no_matrix_units) usable.matrix_tiles = usable.tensor_tiles = false;
  usable.max_threads = std::min({usable.max_threads, offered.max_threads, max_threads});
  return usable;
}

class Planner {
 public:
  Planner(const PlanSettings& settings, ProgramPool& pool, const Log& log, int max_threads)
      : settings_(settings),
        pool_(pool),
        log_(log),
        device_(usable_capabilities(pool.device().capabilities(), settings.debug, max_threads)) {}

  Plan run(const graph::Graph& graph) {
    plan_ = {.rules = memory_rules(device_, settings_), .checks = graph.checks()};
    Selection selection = select_kernels(graph, device_, settings_, pool_, log_);
    SlotNamer slots(selection, plan_);
    add_graph(selection, slots, plan_.dispatches);
    slots.describe_boundary();
    add_copies(device_, plan_);
    return std::move(plan_);
  }

 private:
  void add_kernels(std::vector<SelectedKernel> kernels, SlotNamer& slots, Dispatches& dispatches) {
    std::vector<ChosenKernel> printed(kernels.size());
    parallel_for(kernels.size(), [&](size_t i) {
      printed[i] = ChosenKernel(std::move(kernels[i].built), "", device_);
    });
    for (size_t i = 0; i < printed.size(); ++i) {
      const auto [entry, is_new] =
          programs_.try_emplace(Hash().add(printed[i].source.code), plan_.sources.size());
      if (is_new) plan_.sources.push_back(printed[i].source);
      Dispatch& dispatch =
          dispatches.emplace_back(Dispatch{.program = entry->second,
                                           .groups = printed[i].groups,
                                           .written = printed[i].written,
                                           .estimated_cycles = kernels[i].estimated_cycles});
      for (const kernels::Argument& argument : printed[i].arguments)
        dispatch.arguments.push_back(slots.region_of(argument));
      plan_.steps.push_back(std::move(kernels[i].step));
    }
  }

  void add_graph(Selection& selection, SlotNamer& slots, Dispatches& dispatches) {
    std::span<SelectedKernel> rest = selection.kernels;
    for (graph::NodeId id = 0; id < selection.graph.size(); ++id) {
      if (!selection.graph[id].is<graph::Loop>()) continue;
      const auto after = std::ranges::lower_bound(rest, id, {}, &SelectedKernel::root);
      add_kernels(bundle({rest.begin(), after}, device_), slots, dispatches);
      rest = {after, rest.end()};
      add_loop(selection.graph[id], selection.fusion.narrowings[id].may_round_operands, slots,
               dispatches);
    }
    add_kernels(bundle(rest, device_), slots, dispatches);
  }

  void add_loop(const graph::Node& node, bool allows_halves, SlotNamer& outside,
                Dispatches& dispatches) {
    const auto& loop = node.as<graph::Loop>();
    PlanSettings settings = settings_;
    if (!allows_halves) settings.precision = Precision::F32;
    Dispatch repeated{.arguments = {outside.add_scratch(kCounterBytes)},
                      .steps = loop.steps,
                      .is_conditional = loop.is_conditional};
    for (const graph::NodeId input : node.inputs)
      repeated.arguments.push_back(outside.region_of(input));

    if (const auto small = SmallLoop::make(loop, device_, settings, pool_, log_)) {
      SlotNamer slots(small->body(), node, outside);
      const int64_t piece = small->most_steps();
      repeated.steps = loop.steps > piece ? loop.steps / piece : 0;
      const int64_t rest = loop.steps - repeated.steps * piece;
      if (repeated.steps > 0) {
        add_kernels({small->kernel(piece)}, slots, repeated.body);
        dispatches.push_back(std::move(repeated));
      }
      if (rest > 0) add_kernels({small->kernel(rest)}, slots, dispatches);
      return;
    }
    Selection body = select_kernels(*loop.body, device_, settings, pool_, log_);
    SlotNamer slots(body, node, outside);
    std::vector<SelectedKernel> carrying = carrying_kernels(body, device_);
    add_graph(body, slots, repeated.body);
    add_kernels(std::move(carrying), slots, repeated.body);
    dispatches.push_back(std::move(repeated));
  }

  const PlanSettings& settings_;
  ProgramPool& pool_;
  const Log& log_;
  Capabilities device_;
  Plan plan_;
  std::map<Hash, size_t> programs_;
};

}  // namespace

Plan make_plan(const graph::Graph& graph, const PlanSettings& settings, ProgramPool& pool,
               const Log& log, int max_threads) {
  return Planner(settings, pool, log, max_threads).run(graph);
}

CompiledPlan compile_plan(const graph::Graph& graph, const PlanSettings& settings,
                          ProgramPool& pool, const Log& log) {
  for (int max_threads = INT32_MAX;;) {
    try {
      Plan plan = make_plan(graph, settings, pool, log, max_threads);
      Programs programs = pool.compile(plan.sources);
      return {std::move(plan), std::move(programs)};
    } catch (const RefusedKernel& refusal) {
      max_threads =
          static_cast<int>(next_power_of_two(std::min(refusal.threads(), max_threads)) / 2);
      if (max_threads < kFewestThreads) throw;
      log(LogLevel::Info, "planning again for {} threads: {}", max_threads, refusal.what());
    }
  }
}

}  // namespace litejet
