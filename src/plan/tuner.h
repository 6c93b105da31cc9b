#pragma once

#include "plan/chosen_kernel.h"
#include "plan/program_pool.h"
#include "plan/settings.h"

namespace litejet {

/// Times other schedules for each task, the likeliest first, until a budget is spent. Replaces each
/// of `kernels`, the tasks' first choices, by the fastest found.
void tune(const std::vector<kernels::Task>& tasks, Tuning effort, ProgramPool& pool, const Log& log,
          std::vector<ChosenKernel>& kernels);

}  // namespace litejet
