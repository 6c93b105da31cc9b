// The ways in which a fused group can run.
#pragma once

#include <functional>
#include <optional>

#include "graph/fuse.h"
#include "shader/kernel.h"
#include "shader/target.h"

namespace litejet::kernels {

/// What a schedule is made for. Everything it refers to outlives the schedule.
struct Task {
  const graph::Graph& graph;
  const graph::Fusion& fusion;
  const graph::Group& group;
  const Capabilities& device;
  bool allows_half_arithmetic = false;

  const graph::Node& root() const { return graph[group.root]; }
  const graph::Node& anchor() const { return graph[group.anchors.at(0)]; }
  /// Whether the anchor's operands may be rounded to 16 bits.
  bool allows_half_operands() const {
    return fusion.allows_halves && anchor().type == Type::Float32 && !anchor().is_wide;
  }
};

struct BuiltKernel {
  shader::Kernel kernel;
  std::vector<std::optional<graph::NodeId>> arguments;  ///< Stored tensors, or else `constants`
  Bytes constants;
};

struct Schedule {
  std::string description;
  double estimated_cycles = 0;
  std::function<BuiltKernel()> build;
};

using Schedules = std::vector<Schedule>;

/// Every schedule that fits the device, the likely fastest first. There is always one.
Schedules schedules_for(const Task& task);

void add_elementwise_schedules(const Task& task, Schedules& schedules);
void add_reduction_schedules(const Task& task, Schedules& schedules);
void add_window_schedules(const Task& task, Schedules& schedules);
void add_register_product_schedules(const Task& task, Schedules& schedules);
void add_matrix_product_schedules(const Task& task, Schedules& schedules);

}  // namespace litejet::kernels
