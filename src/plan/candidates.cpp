#include "plan/candidates.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/parallel.h"
#include "base/text.h"
#include "graph/attention.h"
#include "graph/feeds.h"
#include "kernels/chain.h"

namespace litejet {
namespace {

constexpr size_t kMaxLinks = 3;
/// A chain that is estimated at more than this, against its links apart, is not worth timing.
constexpr double kHopelessRatio = 1.6;
constexpr int64_t kMaxStoredScores = 1 << 24;

using Feeds = std::vector<std::optional<graph::Feed>>;

void add_chains(const Feeds& feeds, std::vector<Candidate>& candidates) {
  for (size_t last = 0; last < feeds.size(); ++last) {
    std::vector<size_t> tasks{last};
    for (auto feed = feeds[last]; feed && tasks.size() < kMaxLinks; feed = feeds[feed->group]) {
      tasks.insert(tasks.begin(), feed->group);
      candidates.push_back({.tasks = tasks});
    }
  }
}

kernels::Schedules schedules_of(const Candidate& candidate, const std::vector<kernels::Task>& tasks,
                                const Feeds& feeds) {
  if (candidate.tasks.size() == 1) return kernels::schedules_for(tasks[candidate.tasks[0]]);
  std::vector<kernels::Link> links;
  for (const size_t task : candidate.tasks)
    links.push_back({tasks[task], feeds[task].value_or(graph::Feed()).pad});
  return kernels::chain_schedules(links);
}

/// Seeded by the task, so that a failure repeats. One kernel always costs less than two.
void pick_any(const kernels::Task& task, size_t rank, Candidate& candidate) {
  std::mt19937_64 random(static_cast<uint64_t>(task.root().size()) * task.graph.size() +
                         task.group.root + candidate.tasks.size());
  const size_t picked = rank > 0 ? rank - 1 : random();
  std::swap(candidate.schedules[0], candidate.schedules[picked % candidate.schedules.size()]);
  candidate.cost = static_cast<double>(100 + random() % 100);
}

/// False, with all of them kept, if no description holds the word.
bool keep_only(std::string_view word, kernels::Schedules& schedules) {
  const auto lacks = [&](const kernels::Schedule& one) { return !contains(one.description, word); };
  if (word.empty() || std::ranges::all_of(schedules, lacks)) return false;
  std::erase_if(schedules, lacks);
  return true;
}

bool is_long_attention(const Candidate& candidate, const std::vector<kernels::Task>& tasks) {
  if (candidate.tasks.size() != 3) return false;
  const auto link = [&](size_t i) -> const kernels::Task& { return tasks[candidate.tasks[i]]; };
  return link(0).root().size() > kMaxStoredScores &&
         find_attention(link(0).graph, link(0).group, link(1).group, link(2).group);
}

/// Leaves long attention no way to store its scores, however fast that would be.
void rule_out_stored_scores(const std::vector<kernels::Task>& tasks,
                            std::vector<Candidate>& candidates) {
  std::vector<const Candidate*> owners(tasks.size());
  for (const Candidate& candidate : candidates) {
    if (candidate.schedules.empty() || !is_long_attention(candidate, tasks)) continue;
    for (const size_t task : candidate.tasks) owners[task] = &candidate;
  }
  for (Candidate& candidate : candidates) {
    const auto is_taken = [&](size_t task) { return owners[task] && owners[task] != &candidate; };
    if (std::ranges::none_of(candidate.tasks, is_taken)) continue;
    candidate.schedules.clear();
    candidate.cost = HUGE_VAL;
  }
}

}  // namespace

std::vector<Candidate> list_candidates(const std::vector<kernels::Task>& tasks,
                                       const PlanSettings& settings) {
  std::vector<Candidate> candidates;
  for (size_t task = 0; task < tasks.size(); ++task) candidates.push_back({.tasks = {task}});
  if (tasks.empty()) return candidates;
  const Capabilities& device = tasks[0].device;
  const Feeds feeds = find_feeds(tasks[0].graph, tasks[0].fusion);
  add_chains(feeds, candidates);
  if (!shares_dispatches(device, settings)) {
    std::erase_if(candidates, [&](const Candidate& one) {
      return one.tasks.size() > 1 && !is_long_attention(one, tasks);
    });
  }

  parallel_for(candidates.size(), [&](size_t i) {
    Candidate& candidate = candidates[i];
    candidate.schedules = schedules_of(candidate, tasks, feeds);
    if (candidate.schedules.empty()) return;
    const bool is_preferred = keep_only(settings.debug.schedule.data(), candidate.schedules);
    candidate.cost = candidate.schedules[0].estimated_cycles + device.dispatch_cycles;
    if (settings.debug.any_schedule)
      pick_any(tasks[candidate.tasks.back()], settings.debug.rank, candidate);
    if (is_preferred)
      candidate.cost = -1e9 * static_cast<double>(candidate.tasks.size() * candidate.tasks.size());
    candidate.schedules.resize(std::min(candidate.schedules.size(),
                                        settings.tuning == Tuning::None ? 1 : kMaxSchedulesTried));
    candidate.schedules.shrink_to_fit();
  });
  rule_out_stored_scores(tasks, candidates);
  // The tasks alone come first and all stay, so they do not move.
  std::erase_if(candidates, [&](const Candidate& candidate) {
    if (candidate.tasks.size() == 1) return false;
    double apart = 0;
    for (const size_t task : candidate.tasks) apart += candidates[task].cost;
    return candidate.schedules.empty() || candidate.cost > kHopelessRatio * std::max(apart, 0.0);
  });
  return candidates;
}

std::vector<size_t> cheapest_cover(const std::vector<Candidate>& candidates) {
  const auto count = static_cast<size_t>(std::ranges::count_if(
      candidates, [](const Candidate& one) { return one.tasks.size() == 1; }));
  // Chains lie along paths. For each task: the cheapest way to it along its path, and how that
  // ends.
  std::vector<std::optional<size_t>> previous(count);
  std::vector<std::vector<size_t>> endings(count);
  for (size_t i = 0; i < candidates.size(); ++i) {
    const std::vector<size_t>& tasks = candidates[i].tasks;
    endings[tasks.back()].push_back(i);
    for (size_t link = 1; link < tasks.size(); ++link) previous[tasks[link]] = tasks[link - 1];
  }
  std::vector<double> least(count);
  std::vector<size_t> best(count);
  const auto total = [&](size_t i) {
    const std::optional<size_t> before = previous[candidates[i].tasks.front()];
    return candidates[i].cost + (before ? least[*before] : 0);
  };
  for (size_t task = 0; task < count; ++task) {
    best[task] = std::ranges::min(endings[task], {}, total);
    least[task] = total(best[task]);
  }
  std::vector<size_t> cover;
  std::vector<bool> is_covered(count);
  for (size_t task = count; task-- > 0;) {
    if (is_covered[task]) continue;
    cover.push_back(best[task]);
    for (const size_t link : candidates[best[task]].tasks) is_covered[link] = true;
  }
  std::ranges::reverse(cover);
  return cover;
}

}  // namespace litejet
