#pragma once

#include "graph/graph.h"
#include "plan/plan.h"
#include "plan/program_pool.h"
#include "plan/settings.h"

namespace litejet {

/// Fuses a graph, chooses its kernels and names its slots. Only tuning uses the device itself.
Plan make_plan(const graph::Graph& graph, const PlanSettings& settings, ProgramPool& pool,
               const Log& log, int max_threads = INT32_MAX);

struct CompiledPlan {
  Plan plan;
  Programs programs;
};

/// Makes a plan and compiles it. If the driver refuses a kernel, plans again with fewer threads.
CompiledPlan compile_plan(const graph::Graph& graph, const PlanSettings& settings,
                          ProgramPool& pool, const Log& log);

}  // namespace litejet
