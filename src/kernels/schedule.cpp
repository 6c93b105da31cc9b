#include "kernels/schedule.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/fused_kernel.h"

namespace litejet::kernels {

Schedules list_schedules(const Task& task) {
  Schedules schedules;
  if (task.root().is<graph::Update>()) {
    add_update_schedules(task, schedules);
  } else if (task.group.anchors.empty()) {
    add_elementwise_schedules(task, schedules);
  } else if (task.anchor().is<graph::Reduce>()) {
    add_reduction_schedules(task, schedules);
  } else if (task.anchor().is<graph::Scan>()) {
    add_scan_schedules(task, schedules);
  } else if (task.anchor().is<graph::Sort>()) {
    add_sort_schedules(task, schedules);
  } else if (task.anchor().is<graph::Scatter>()) {
    add_scatter_schedules(task, schedules);
  } else if (task.anchor().is<graph::Suppress>()) {
    add_suppression_schedules(task, schedules);
  } else if (task.anchor().is<graph::Window>()) {
    add_window_schedules(task, schedules);
  } else {
    add_register_product_schedules(task, schedules);
    add_vector_product_schedules(task, schedules);
    add_staged_product_schedules(task, schedules);
    add_matrix_product_schedules(task, schedules);
    add_tile_product_schedules(task, schedules);
  }
  return schedules;
}

Schedules schedules_for(const Task& task) {
  Schedules schedules = list_schedules(task);
  require(!schedules.empty(), "no kernel for a tensor of shape {} fits the device's limits",
          describe(task.root().shape));
  for (Schedule& schedule : schedules) {
    if (schedule.estimated_cycles == 0)
      schedule.estimated_cycles = estimate_cycles(schedule.work, task.device);
  }
  std::ranges::stable_sort(schedules, {}, &Schedule::estimated_cycles);
  return schedules;
}

BuiltKernel build(const Task& task, const Schedule& schedule) {
  FusedKernel kernel(task, schedule.description.substr(0, schedule.description.find(' ')),
                     schedule.work);
  schedule.emit(kernel, {kernel.builder().group(), kernel.builder().thread()});
  return kernel.finish();
}

}  // namespace litejet::kernels
