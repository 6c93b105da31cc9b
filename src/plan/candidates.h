// The kernels that a plan could be made of, and the choice among them.
#pragma once

#include "kernels/schedule.h"
#include "plan/settings.h"

namespace litejet {

/// The most schedules of one kernel that are ever timed.
inline constexpr size_t kMaxSchedulesTried = 48;

/// One task, or a chain of them, as one kernel.
struct Candidate {
  std::vector<size_t> tasks;
  kernels::Schedules schedules;  ///< The likely fastest first. None if it must not be chosen
  size_t winner = 0;
  double cost = 0;  ///< Of the winner, launch included, in any unit that all candidates share
};

/// A CPU gains nothing by chains or bundles, and compiles their barriers slowly.
inline bool shares_dispatches(const Capabilities& device, const PlanSettings& settings) {
  return !device.runs_on_cpu || settings.debug.any_schedule;
}

/// Each task alone, at its own position, and then the chains that fit the device.
std::vector<Candidate> list_candidates(const std::vector<kernels::Task>& tasks,
                                       const PlanSettings& settings);

/// The cheapest candidates that compute each task once, in an order that they can run in.
std::vector<size_t> cheapest_cover(const std::vector<Candidate>& candidates);

}  // namespace litejet
