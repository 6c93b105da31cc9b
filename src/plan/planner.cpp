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

Capabilities usable_capabilities(const Device& device, const DebugFlags& debug) {
  if (!debug.minimum_limits) return device.capabilities();
  return {.buffer_alignment = device.capabilities().buffer_alignment,
          .max_loop_iterations = device.capabilities().max_loop_iterations};
}

class Planner {
 public:
  Planner(const PlanSettings& settings, ProgramPool& pool, const Log& log)
      : settings_(settings),
        pool_(pool),
        log_(log),
        device_(usable_capabilities(pool.device(), settings.debug)) {}

  Plan run(const graph::Graph& graph) {
    plan_ = {.rules = memory_rules(device_, settings_), .checks = graph.checks()};
    Selection selection = select_kernels(graph, device_, settings_, pool_, log_);
    SlotNamer slots(selection, plan_);
    add_graph(selection, slots, plan_.dispatches);
    slots.describe_boundary();
    add_copies(device_, pool_.device().dialect(), plan_);
    return std::move(plan_);
  }

 private:
  void add_kernels(std::vector<SelectedKernel> kernels, SlotNamer& slots, Dispatches& dispatches) {
    std::vector<ChosenKernel> printed(kernels.size());
    parallel_for(kernels.size(), [&](size_t i) {
      printed[i] = ChosenKernel(std::move(kernels[i].built), "", pool_.device().dialect());
    });
    for (size_t i = 0; i < printed.size(); ++i) {
      const auto [entry, is_new] =
          programs_.try_emplace(Hash().add(printed[i].source.code), plan_.sources.size());
      if (is_new) plan_.sources.push_back(printed[i].source);
      Dispatch& dispatch = dispatches.emplace_back(Dispatch{
          .program = entry->second, .groups = printed[i].groups, .written = printed[i].written});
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
               const Log& log) {
  return Planner(settings, pool, log).run(graph);
}

}  // namespace litejet
