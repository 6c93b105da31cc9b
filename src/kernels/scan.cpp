// Running totals. A team takes a piece of a line in steps: each member totals a few neighbouring
// elements, and learns from the others what came before them.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "graph/ops.h"
#include "kernels/fused_kernel.h"
#include "shader/collective.h"

namespace litejet::kernels {
namespace {

/// Bounds the rounding error of a running sum.
constexpr int64_t kMaxScanSteps = 1024;

struct ScanLayout {
  Shape shape;  ///< Outer, length and inner
  graph::Scan rule;
  int64_t across = 1;  ///< Neighbouring lines that a thread handles
  int64_t along = 1;   ///< Neighbouring elements of a line that it takes in one step
  shader::Team team;

  Shape jobs() const { return {shape[0], ceil_div(shape[1], rule.piece), shape[2] / across}; }
  int64_t steps() const { return ceil_div(rule.piece, along * team.members); }
  /// Elements of a line that are neighbours in memory too, and exist or not together.
  int64_t width() const { return shape[2] == 1 ? power_of_two_factor(shape[1], along) : 1; }
};

/// A thread's elements that one store covers.
struct Run {
  Index first;
  Value exists;
  Values values;
};

/// In the order of the scan.
std::vector<Run> read_runs(FusedKernel& kernel, const ScanLayout& layout, const Coordinates& job,
                           const Index& start, Value identity) {
  const int64_t width = layout.width();
  const int64_t runs_in_line = layout.shape[1] / width;
  std::vector<Run> runs;
  for (int64_t offset = 0; offset < layout.along; offset += width) {
    const Index number = (start + offset) / width;
    const Coordinates at{job[0], at_most(number, runs_in_line - 1) * width, job[2] * layout.across};
    Run run{flatten(at, layout.shape), less(kernel.builder(), number, runs_in_line), {}};
    for (int64_t i = 0; i < width * layout.across; ++i) {
      const Value value =
          kernel.read(kernel.task().anchor().inputs[0],
                      {at[0], at[1] + i / layout.across, at[2] + i % layout.across});
      run.values.push_back(select(run.exists, value, identity));
    }
    runs.push_back(std::move(run));
  }
  if (layout.rule.is_reversed) std::ranges::reverse(runs);
  return runs;
}

/// Turns the runs into running totals, and gives each line's last.
Values accumulate(std::vector<Run>& runs, const graph::Scan& rule, Values totals) {
  for (Run& run : runs) {
    for (size_t done = 0; done < run.values.size(); ++done) {
      const size_t i = rule.is_reversed ? run.values.size() - 1 - done : done;
      Value& total = totals[i % totals.size()];
      run.values[i] = total = shader::apply(rule.op, {total, run.values[i]});
    }
  }
  return totals;
}

void emit(FusedKernel& kernel, const Worker& worker, const ScanLayout& layout) {
  shader::Builder& builder = kernel.builder();
  const graph::Scan& rule = layout.rule;
  const shader::DivMod place = divmod(worker.thread, layout.team.lanes);
  const FusedKernel::Pixel job = kernel.pixel(worker.group * layout.team.lanes + place.remainder,
                                              element_count(layout.jobs()));
  const Coordinates at = unflatten(job.index, layout.jobs());
  const Value identity = builder.constant(graph::identity_of(rule.op, kernel.task().anchor().type));
  const auto carried = variables(layout.across, identity);
  builder.loop(layout.steps(), [&](const Index& step) {
    Index turn = step * layout.team.members + place.quotient;
    if (rule.is_reversed) turn = Index(layout.steps() * layout.team.members - 1) - turn;
    std::vector<Run> runs =
        read_runs(kernel, layout, at, at[1] * rule.piece + turn * layout.along, identity);
    const Values own = accumulate(runs, rule, Values(carried.size(), identity));
    shader::Scanned team = scan_over_team(rule.op, identity, own, layout.team);
    for (size_t line = 0; line < carried.size(); ++line) {
      const Value earlier = carried[line].get();
      team.before[line] = shader::apply(rule.op, {earlier, team.before[line]});
      carried[line].set(shader::apply(rule.op, {earlier, team.total[line]}));
    }
    for (Run& run : runs) {
      for (size_t i = 0; i < run.values.size(); ++i)
        run.values[i] = shader::apply(rule.op, {team.before[i % carried.size()], run.values[i]});
      const Values results = kernel.apply_tail(run.first, run.values);
      builder.when(job.exists & run.exists, [&] { kernel.store(run.first, results); });
    }
    if (layout.steps() > 1 && layout.team.members > 1) builder.barrier();
  });
}

Work count_work(const Task& task, const ScanLayout& layout) {
  constexpr int64_t kExchangeInstructions = 16;
  constexpr int64_t kCarryInstructions = 10;  // from one step to the next
  const auto [lanes, members] = layout.team;
  const int64_t words = ceil_div(bits_of(task.anchor().type), 32);
  const int64_t elements = layout.across * layout.along;
  const int64_t exchanges =
      bits_for(members - 1) * exchange_instructions(task.device, kExchangeInstructions);
  const int64_t neighbours = layout.shape[2] > 1 ? std::min(lanes * layout.across, layout.shape[2])
                                                 : members * layout.along;
  const double bytes =
      static_cast<double>(layout.steps() * elements * 8) * sector_waste(task.device, neighbours);
  return {
      .groups = ceil_div(element_count(layout.jobs()), lanes),
      .threads = lanes * members,
      .shared_bytes = team_shared_bytes(layout.team, layout.across * words),
      .registers = kTypicalRegisters + elements * words,
      .instructions = static_cast<double>(
          kSetupInstructions + layout.steps() * (kCarryInstructions + kStepInstructions * elements +
                                                 exchanges * layout.across)),
      .round_trips = static_cast<double>(layout.steps()),
      .thread_bytes = bytes,
      .group_bytes = bytes * static_cast<double>(lanes * members)};
}

}  // namespace

void add_scan_schedules(const Task& task, Schedules& schedules) {
  ScanLayout layout{.shape = task.anchor().shape, .rule = task.anchor().as<graph::Scan>()};
  const int64_t piece = next_power_of_two(layout.rule.piece);
  layout.across = power_of_two_factor(layout.shape[2], 4);
  layout.along = std::min<int64_t>(piece, layout.across == 1 ? 8 : 4);
  const int64_t most_lanes = next_power_of_two(element_count(layout.jobs()));
  for (int64_t members = 1; members * layout.along <= piece; members *= 2) {
    for (int64_t lanes = 1; lanes <= most_lanes && lanes * members <= 512; lanes *= 2) {
      layout.team = {lanes, members};
      const Work work = count_work(task, layout);
      if (layout.steps() > kMaxScanSteps || !fits(work, task.device)) continue;
      schedules.push_back(
          {text("scan {} lanes of {}", lanes, members), work,
           [=](FusedKernel& kernel, const Worker& worker) { emit(kernel, worker, layout); }});
    }
  }
}

}  // namespace litejet::kernels
