#pragma once

#include "plan/candidates.h"
#include "plan/program_pool.h"

namespace litejet {

/// Times the likeliest schedules on the device, within a budget, and has each candidate's winner
/// and cost follow. Each candidate is timed once, whatever the budget. A schedule that the device
/// cannot compile or launch is passed over.
void tune(const std::vector<kernels::Task>& tasks, Tuning effort, ProgramPool& pool, const Log& log,
          std::vector<Candidate>& candidates);

}  // namespace litejet
