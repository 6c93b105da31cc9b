// Writes part of a tensor in place. Each thread has one element, since the part may start anywhere.
#include <algorithm>

#include "base/integers.h"
#include "kernels/fused_kernel.h"

namespace litejet::kernels {
namespace {

void combine_rows(FusedKernel& kernel, const Index& thread, ScalarOp op) {
  const graph::Node& node = kernel.task().root();
  const Shape& part = kernel.task().graph[node.inputs[1]].shape;
  const auto [element, exists] = kernel.pixel(thread, element_count(part));
  const Coordinates at = unflatten(element, part);
  const Value position = kernel.read(node.inputs[2], {at[0]});
  const Index row = Index::clamped(position, {0, node.shape[0] - 1});
  const Index place = row * node.shape[1] + at[1];
  const Value value = kernel.read(node.inputs[1], at);
  kernel.builder().when(exists & equal(position, row.value(kernel.builder())),
                        [&] { kernel.combine(op, place, value); });
}

void overwrite(FusedKernel& kernel, const Index& thread) {
  const graph::Node& node = kernel.task().root();
  const Shape& part = kernel.task().graph[node.inputs[1]].shape;
  const auto [element, exists] = kernel.pixel(thread, element_count(part));
  const Coordinates at = unflatten(element, part);
  const Index within_part = flatten(at, node.shape);
  const Value position = kernel.read(node.inputs[2], {});
  Coordinates last;
  for (const int64_t size : part) last.emplace_back(size - 1);
  const Index start =
      Index::clamped(position, {0, node.size() - 1 - flatten(last, node.shape).constant()});
  const Value value = kernel.read(node.inputs[1], at);
  kernel.builder().when(exists & !less(position, 0),
                        [&] { kernel.store(start + within_part, {value}); });
}

}  // namespace

void add_update_schedules(const Task& task, Schedules& schedules) {
  const int64_t size = task.graph[task.root().inputs[1]].size();
  Work work{.threads = std::min<int64_t>(task.device.max_threads, task.thread_counts().back()),
            .instructions = kSetupInstructions,
            .round_trips = 2};
  work.groups = ceil_div(size, work.threads);
  const std::optional<ScalarOp> op = task.root().as<graph::Update>().op;
  schedules.push_back({"update", work, [=](FusedKernel& kernel, const Worker& worker) {
                         const Index thread = worker.group * work.threads + worker.thread;
                         if (op) {
                           combine_rows(kernel, thread, *op);
                         } else {
                           overwrite(kernel, thread);
                         }
                       }});
}

}  // namespace litejet::kernels
