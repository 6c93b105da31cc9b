#include "kernels/chain.h"

#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/attention.h"
#include "kernels/chain_geometry.h"
#include "kernels/fused_kernel.h"

namespace litejet::kernels {
namespace {

/// A chain's measured time over the cost model's. Weights that are loaded early gain more than
/// barriers lose, except where every exchange between threads needs one.
double measured_share(const Capabilities& device) { return device.subgroup_size > 1 ? 0.8 : 1.3; }

/// A link with its patch and its schedule.
struct Stage {
  Task task;
  LinkGeometry geometry;
  Schedule schedule;
  int64_t passes = 1;  ///< The schedule's work groups that one of the chain's plays
};

struct Chain {
  std::vector<Stage> stages;
  /// Images, patches down and across, and slices: work groups that share out a patch's last link,
  /// and each compute the earlier ones.
  Shape groups;
};

void emit_stage(FusedKernel& kernel, const Stage& stage, const Index& first_group) {
  shader::Builder& builder = kernel.builder();
  const Work& work = stage.schedule.work;
  builder.loop(stage.passes, [&](const Index& pass) {
    builder.when(less(builder, builder.thread(), work.threads), [&] {
      stage.schedule.emit(kernel,
                          {first_group + pass, at_most(builder.thread(), work.threads - 1)});
    });
    if (stage.passes > 1 && work.shared_bytes > 0) builder.barrier();
  });
}

void emit(FusedKernel& kernel, const Worker& worker, const Chain& chain) {
  const Coordinates at = unflatten(worker.group, chain.groups);
  const Patch& result = chain.stages.back().task.patch.value();
  for (const Stage& stage : std::span(chain.stages).first(chain.stages.size() - 1))
    kernel.reserve_buffers(std::ssize(stage.task.group.reads));
  for (const Stage& stage : chain.stages) {
    const auto& [frame, rows, columns] = stage.geometry;
    const bool is_last = &stage == &chain.stages.back();
    kernel.begin_link(stage.task,
                      {at[0], at[1] * result.rows * rows.stride - rows.before,
                       at[2] * result.columns * columns.stride - columns.before},
                      is_last);
    emit_stage(kernel, stage, is_last ? at[3] * stage.passes : 0);
    if (!is_last) kernel.builder().barrier();
  }
}

/// What one work group of the chain does for a link.
Work share_of(const Work& link, int64_t passes, int64_t threads) {
  const auto times = static_cast<double>(passes);
  const double busy = static_cast<double>(link.threads) / static_cast<double>(threads);
  return {.threads = threads,
          .shared_bytes = link.shared_bytes,
          .registers = link.registers,
          .instructions = link.instructions * times * (1 + busy) / 2,
          .round_trips = link.round_trips * times,
          .thread_bytes = link.thread_bytes * times * busy,
          .group_bytes = link.group_bytes * times};
}

/// Picks the link's schedule. With `is_sliced`, each of its work groups stays one of its own.
std::optional<Stage> plan_stage(const Task& task, const LinkGeometry& geometry,
                                const Schedules& schedules, int64_t patches, bool is_sliced) {
  const int64_t threads = task.patch.value().threads;
  const Schedule* best = nullptr;
  double least = 0;
  for (const Schedule& schedule : schedules) {
    const Work& link = schedule.work;
    // Idle threads would miss the barriers of an exchange.
    if (link.threads > threads || (link.threads < threads && link.shared_bytes > 0)) continue;
    if (is_sliced && link.groups == 1) continue;
    Work work = share_of(link, is_sliced ? 1 : link.groups, threads);
    work.groups = patches * (is_sliced ? link.groups : 1);
    const double cycles = estimate_cycles(work, task.device);
    if (!fits(work, task.device) || (best != nullptr && cycles >= least)) continue;
    best = &schedule;
    least = cycles;
  }
  if (best == nullptr) return std::nullopt;
  return Stage{task, geometry, *best, is_sliced ? 1 : best->work.groups};
}

int64_t patch_bytes(const Task& task) {
  return byte_count(task.fusion.storage[task.group.root],
                    task.patch.value().pixels() * shared_pixel_stride(task));
}

Work count_work(const Chain& chain) {
  Work total{.groups = element_count(chain.groups),
             .threads = chain.stages[0].task.patch.value().threads,
             .round_trips = 0};
  for (const Stage& stage : chain.stages) {
    const Work work = share_of(stage.schedule.work, stage.passes, total.threads);
    total.shared_bytes +=
        work.shared_bytes + (&stage == &chain.stages.back() ? 0 : patch_bytes(stage.task));
    total.registers = std::max(total.registers, work.registers);
    total.instructions += work.instructions;
    total.round_trips += work.round_trips;
    total.thread_bytes += work.thread_bytes;
    total.group_bytes += work.group_bytes;
  }
  return total;
}

void add_if_it_fits(const Chain& chain, Schedules& schedules) {
  const Task& last = chain.stages.back().task;
  const Work work = count_work(chain);
  // No loop has more iterations than instructions.
  if (!fits(work, last.device) ||
      work.instructions > static_cast<double>(last.device.max_loop_iterations) / 2)
    return;
  std::vector<std::string> parts;
  for (const Stage& stage : chain.stages)
    parts.push_back(text("{} x{}", stage.schedule.description, stage.passes));
  const int64_t spare = spare_registers(work, last.device);
  const Patch& patch = last.patch.value();
  schedules.push_back({text("chain of {}x{} pixels in {} slices of {}: {}", patch.rows,
                            patch.columns, chain.groups[3], patch.threads, join(parts, "; ")),
                       work,
                       [=](FusedKernel& kernel, const Worker& worker) {
                         kernel.builder().prefetch_constants(spare);
                         emit(kernel, worker, chain);
                       },
                       measured_share(last.device) * estimate_cycles(work, last.device)});
}

void add_schedules(const std::vector<Link>& links, const std::vector<LinkGeometry>& geometry,
                   const Patch& result, Schedules& schedules) {
  std::vector<Task> tasks;
  int64_t shared_bytes = 0;
  for (size_t i = 0; i < links.size(); ++i) {
    const auto& [frame, rows, columns] = geometry[i];
    tasks.push_back(links[i].task);
    tasks[i].patch = {frame, rows.extent(result.rows), columns.extent(result.columns),
                      result.threads};
    if (i + 1 < links.size()) shared_bytes += patch_bytes(tasks[i]);
  }
  if (shared_bytes > tasks[0].device.max_shared_bytes) return;

  const Shape patches{result.frame[0], ceil_div(result.frame[1], result.rows),
                      ceil_div(result.frame[2], result.columns)};
  Chain chain{.groups = patches};
  chain.groups.push_back(1);
  for (size_t i = 0; i + 1 < tasks.size(); ++i) {
    const auto stage =
        plan_stage(tasks[i], geometry[i], list_schedules(tasks[i]), element_count(patches), false);
    if (!stage) return;
    chain.stages.push_back(*stage);
  }
  const Schedules endings = list_schedules(tasks.back());
  for (const bool is_sliced : {false, true}) {
    const auto stage =
        plan_stage(tasks.back(), geometry.back(), endings, element_count(patches), is_sliced);
    if (!stage) continue;
    chain.stages.push_back(*stage);
    chain.groups[3] = stage->schedule.work.groups / stage->passes;
    add_if_it_fits(chain, schedules);
    chain.stages.pop_back();
  }
}

/// Rows and columns, evened out over the frame.
std::set<std::pair<int64_t, int64_t>> patch_sizes(const Shape& frame) {
  const auto evened = [](int64_t whole, int64_t most) {
    return ceil_div(whole, ceil_div(whole, most));
  };
  std::set<std::pair<int64_t, int64_t>> sizes;
  for (const auto& [rows, columns] : {std::pair<int64_t, int64_t>{1, 1},
                                      {2, 2},
                                      {2, 4},
                                      {2, 8},
                                      {4, 4},
                                      {4, 8},
                                      {8, 8},
                                      {8, 16},
                                      {16, 16}}) {
    const int64_t across = evened(frame[2], columns);
    sizes.emplace(evened(frame[1], frame[2] < columns ? rows * columns / across : rows), across);
  }
  return sizes;
}

bool has_buffers_for(const std::vector<Link>& links) {
  std::set<graph::NodeId> reads;
  for (const Link& link : links)
    reads.insert(link.task.group.reads.begin(), link.task.group.reads.end());
  for (const Link& link : links) reads.erase(link.task.group.root);
  // The others are the constants, the result and the alarm.
  return std::ssize(reads) + (links[0].task.fusion.allows_halves ? 3 : 2) <=
         links[0].task.device.max_buffers;
}

}  // namespace

Schedules chain_schedules(const std::vector<Link>& links) {
  const std::vector<LinkGeometry> geometry = chain_geometry(links);
  if (geometry.empty() || !has_buffers_for(links)) return {};
  Schedules schedules;
  add_attention_schedules(links, schedules);
  const Shape& frame = geometry.back().frame;
  for (const auto& [rows, columns] : patch_sizes(frame)) {
    for (const int64_t threads : {128, 256, 512}) {
      if (threads <= links[0].task.device.max_threads)
        add_schedules(links, geometry, {frame, rows, columns, threads}, schedules);
    }
  }
  std::ranges::stable_sort(schedules, {}, &Schedule::estimated_cycles);
  return schedules;
}

}  // namespace litejet::kernels
