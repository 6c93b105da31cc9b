#include "kernels/schedule.h"

#include <algorithm>

#include "base/error.h"

namespace litejet::kernels {

Schedules schedules_for(const Task& task) {
  Schedules schedules;
  if (task.group.anchors.empty()) {
    add_elementwise_schedules(task, schedules);
  } else if (task.anchor().is<graph::Reduce>()) {
    add_reduction_schedules(task, schedules);
  } else if (task.anchor().is<graph::Window>()) {
    add_window_schedules(task, schedules);
  } else {
    add_register_product_schedules(task, schedules);
    add_matrix_product_schedules(task, schedules);
  }
  require(!schedules.empty(), "no kernel for a tensor of shape {} fits the device's limits",
          describe(task.root().shape));
  std::ranges::stable_sort(schedules, {}, &Schedule::estimated_cycles);
  return schedules;
}

}  // namespace litejet::kernels
