#pragma once

#include "plan/chosen_kernel.h"
#include "plan/plan.h"
#include "plan/settings.h"

namespace litejet {

/// Fills in a plan's slots, rules, inputs, outputs and updates, and the arguments of its
/// dispatches, which are the `kernels` in order.
void name_slots(const graph::Graph& graph, const graph::Fusion& fusion,
                const std::vector<ChosenKernel>& kernels, const Capabilities& device,
                const PlanSettings& settings, Plan& plan);

}  // namespace litejet
