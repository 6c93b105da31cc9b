#pragma once

#include "graph/graph.h"
#include "plan/plan.h"
#include "plan/program_pool.h"
#include "plan/settings.h"

namespace litejet {

/// Fuses a graph, chooses its kernels and names its slots. Only tuning uses the device itself.
Plan make_plan(const graph::Graph& graph, const PlanSettings& settings, ProgramPool& pool,
               const Log& log);

}  // namespace litejet
