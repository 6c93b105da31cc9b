#pragma once

#include "plan/chosen_kernel.h"
#include "plan/plan.h"
#include "plan/settings.h"

namespace litejet {

/// Fills in a plan's blocks, inputs and outputs, and the arguments of its dispatches, which are
/// the `kernels` in order.
void lay_out_memory(const graph::Graph& graph, const graph::Fusion& fusion,
                    const std::vector<ChosenKernel>& kernels, const Capabilities& device,
                    const PlanSettings& settings, Plan& plan);

}  // namespace litejet
