// The kernels that compute one graph, apart from its loops.
#pragma once

#include "base/log.h"
#include "kernels/schedule.h"
#include "plan/plan.h"
#include "plan/program_pool.h"
#include "plan/settings.h"

namespace litejet {

struct SelectedKernel {
  kernels::BuiltKernel built;
  Plan::Step step;
  graph::NodeId root = 0;
  double estimated_cycles = 0;
  bool may_share_dispatch = false;
};

struct Selection {
  graph::Graph graph;  ///< As the kernels' arguments know it
  graph::Fusion fusion;
  std::vector<SelectedKernel> kernels;  ///< In the order of their roots
};

Selection select_kernels(const graph::Graph& graph, const Capabilities& device,
                         const PlanSettings& settings, ProgramPool& pool, const Log& log);

/// Each tensor that a kernel touches, and whether it writes it.
std::vector<std::pair<graph::NodeId, bool>> accesses_of(const kernels::BuiltKernel& built);
/// Whether any kernel reads the memory of a stored tensor.
bool is_read(const Selection& selection, graph::NodeId tensor);

/// Adds what `part` computes to the description of a kernel that it is part of.
void add_step(Plan::Step& whole, const Plan::Step& part, std::string_view joint);

}  // namespace litejet
