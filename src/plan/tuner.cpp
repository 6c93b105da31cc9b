#include "plan/tuner.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/parallel.h"
#include "plan/chosen_kernel.h"
#include "plan/timing.h"

namespace litejet {
namespace {

using Clock = std::chrono::steady_clock;

struct Budget {
  size_t rounds;  ///< Each tries one more schedule for every task
  std::chrono::seconds time;
};

constexpr Budget kBriefBudget{4, std::chrono::seconds(3)};
constexpr Budget kFullBudget{kMaxSchedulesTried, std::chrono::seconds(8)};

/// A schedule must be this much faster to displace a likelier one, so that noise does not decide.
constexpr double kClearWin = 0.98;

constexpr double kUntimed = HUGE_VAL;

double time_kernel(DispatchTimer& timer, const ChosenKernel& kernel,
                   const std::shared_ptr<Program>& program) {
  Dispatch dispatch{.groups = kernel.groups,
                    .written = kernel.written,
                    .estimated_cycles = kernel.estimated_cycles};
  std::vector<size_t> weights;
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    dispatch.arguments.push_back({.bytes = kernel.argument_bytes[i]});
    if (std::holds_alternative<kernels::Weights>(kernel.arguments[i])) weights.push_back(i);
  }
  return timer.time(std::move(dispatch), weights, program);
}

int64_t constant_bytes(const std::vector<kernels::Task>& tasks) {
  int64_t bytes = 0;
  for (graph::NodeId id = 0; !tasks.empty() && id < tasks[0].graph.size(); ++id) {
    const graph::Node& node = tasks[0].graph[id];
    if (node.is<graph::Constant>()) bytes += byte_count(tasks[0].fusion.storage[id], node.size());
  }
  return bytes;
}

/// Until then, chains and their links apart are all timed. Later, only those that are winning.
constexpr size_t kOpenRounds = 3;

class Tuner {
 public:
  Tuner(const std::vector<kernels::Task>& tasks, ProgramPool& pool, const Log& log,
        std::vector<Candidate>& candidates)
      : tasks_(tasks),
        pool_(pool),
        timer_(pool.device(), constant_bytes(tasks)),
        log_(log),
        candidates_(candidates),
        leaders_(candidates.size()) {
    std::vector<Hash> sources(candidates.size());
    parallel_for(sources.size(), [&](size_t i) {
      if (!candidates[i].schedules.empty()) sources[i].add(kernel(i, 0).source.code);
    });
    std::map<Hash, size_t> first;
    for (size_t i = 0; i < sources.size(); ++i) {
      for (const kernels::Schedule& schedule : candidates[i].schedules)
        sources[i].add(schedule.description);
      candidates[i].cost = kUntimed;
      leaders_[i] = first.try_emplace(sources[i], i).first->second;
    }
  }

  void run_round(size_t round) {
    const std::vector<size_t> open = contenders(round);
    std::vector<ChosenKernel> entries(open.size());
    std::vector<Source> sources(open.size());
    parallel_for(open.size(), [&](size_t i) {
      entries[i] = kernel(open[i], round);
      sources[i] = entries[i].source;
    });
    // While these are alive, the pool gives them to `measure`.
    const Programs programs = compile_together(sources);
    for (size_t i = 0; i < open.size(); ++i) compete(open[i], round, entries[i]);
    for (size_t i = 0; i < candidates_.size(); ++i) {
      candidates_[i].winner = candidates_[leaders_[i]].winner;
      candidates_[i].cost = candidates_[leaders_[i]].cost;
    }
  }

 private:
  ChosenKernel kernel(size_t candidate, size_t schedule) const {
    const Candidate& one = candidates_[candidate];
    return {tasks_[one.tasks.back()], one.schedules[schedule]};
  }

  /// None if any fails. They are then compiled one by one, which tells which.
  Programs compile_together(std::span<const Source> sources) {
    try {
      return pool_.compile(sources);
    } catch (const Error&) {
      return {};
    }
  }

  double measure(const ChosenKernel& entry) {
    const std::shared_ptr<Program> program = pool_.compile(std::span(&entry.source, 1))[0];
    const double time = time_kernel(timer_, entry, program);
    if (!yardstick_.second) yardstick_ = {entry, program};
    return time;
  }

  /// A candidate that has yet to run goes on to its next schedules, until one does.
  void compete(size_t index, size_t schedule, ChosenKernel entry) {
    Candidate& candidate = candidates_[index];
    double time = kUntimed;
    while (time == kUntimed) {
      try {
        time = measure(entry);
      } catch (const Error& error) {
        log_(LogLevel::Debug, "tasks {} to {}: {}: {}", candidate.tasks.front(),
             candidate.tasks.back(), entry.description, error.what());
        if (candidate.cost != kUntimed) break;
        if (++schedule == candidate.schedules.size()) {
          if (candidate.tasks.size() == 1) throw;
          break;
        }
        entry = kernel(index, schedule);
      }
    }
    // It has run before, so its failure is the device's, and ends the plan.
    const double unit = time_kernel(timer_, yardstick_.first, yardstick_.second);
    if (time == kUntimed) return;
    log_(LogLevel::Debug, "tasks {} to {}: {}: {:.2f} us, estimated {:.0f} cycles",
         candidate.tasks.front(), candidate.tasks.back(), entry.description, time,
         candidate.schedules[schedule].estimated_cycles);
    if (time / unit >= kClearWin * candidate.cost) return;
    candidate.winner = schedule;
    candidate.cost = time / unit;
  }

  std::vector<size_t> contenders(size_t round) const {
    std::vector<size_t> open = leaders_;
    if (round >= kOpenRounds) {
      open = cheapest_cover(candidates_);
      for (size_t& candidate : open) candidate = leaders_[candidate];
    }
    std::ranges::sort(open);
    open.erase(std::ranges::unique(open).begin(), open.end());
    std::erase_if(open, [&](size_t i) { return round >= candidates_[i].schedules.size(); });
    return open;
  }

  const std::vector<kernels::Task>& tasks_;
  ProgramPool& pool_;
  DispatchTimer timer_;
  const Log& log_;
  std::vector<Candidate>& candidates_;
  /// Candidates that differ only in their tensors and weights are timed once, as the first of them.
  std::vector<size_t> leaders_;
  /// Timed beside every entry, since a GPU's clock follows its load and can change fivefold.
  std::pair<ChosenKernel, std::shared_ptr<Program>> yardstick_;
};

}  // namespace

void tune(const std::vector<kernels::Task>& tasks, Tuning effort, ProgramPool& pool, const Log& log,
          std::vector<Candidate>& candidates) {
  const Budget budget = effort == Tuning::Full ? kFullBudget : kBriefBudget;
  const Clock::time_point deadline = Clock::now() + budget.time;
  Tuner tuner(tasks, pool, log, candidates);
  // A later round starts only if one as long as the last would end in time.
  Clock::duration last_round{};
  for (size_t round = 0; round < budget.rounds; ++round) {
    const Clock::time_point start = Clock::now();
    if (round > 0 && start + last_round >= deadline) break;
    tuner.run_round(round);
    last_round = Clock::now() - start;
  }
}

}  // namespace litejet
