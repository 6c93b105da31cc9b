// The ways in which a fused group can run.
#pragma once

#include <functional>
#include <optional>

#include "graph/fuse.h"
#include "kernels/cost_model.h"
#include "kernels/weights.h"

namespace litejet::kernels {

class FusedKernel;

/// The pixels that one work group of a chain computes, with all their channels.
struct Patch {
  Shape frame;  ///< The whole tensor, as images, rows and columns of pixels
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t threads = 1;  ///< Of the work group

  int64_t pixels() const { return rows * columns; }
};

/// What a schedule is made for. Everything it refers to outlives the schedule.
struct Task {
  const graph::Graph& graph;
  const graph::Fusion& fusion;
  const graph::Group& group;
  const Capabilities& device;
  bool allows_half_arithmetic = false;
  std::optional<Patch> patch;  ///< Without one, the task is the whole root

  const graph::Node& root() const { return graph[group.root]; }
  const graph::Node& anchor() const { return graph[group.anchors.at(0)]; }
  /// Of each pixel of the patch.
  int64_t patch_channels() const { return root().size() / element_count(patch.value().frame); }
  /// The sizes of work group to try.
  Shape thread_counts() const {
    if (patch) return {patch->threads};
    return device.max_threads < 128 ? Shape{kFewestThreads} : Shape{128, 256};
  }
  /// Whether the anchor's operands may be rounded to 16 bits.
  bool allows_half_operands() const {
    return fusion.narrowings[group.anchors.at(0)].may_round_operands;
  }
  /// What weights of this type are laid out for, whichever schedule reads them.
  WeightReader reader_of(Type type, bool multiplies_bytes = false) const {
    if (!device.matrix_tiles || (fusion.allows_halves ? type == Type::Float32 : type != Type::Int8))
      return WeightReader::Registers;
    return device.tensor_tiles && (type == Type::Float16 || multiplies_bytes)
               ? WeightReader::Tiles
               : WeightReader::Matrices;
  }
  /// Whether an error well below that of 16 bits would be lost in the rounding of the root.
  bool may_be_rough(graph::NodeId id) const {
    return fusion.narrowings[id].may_be_stored && fusion.storage[group.root] != root().type;
  }
  bool may_overflow(graph::NodeId id) const { return !fusion.narrowings[id].cannot_overflow; }
};

/// The word that a kernel sets if a 16-bit float overflows.
struct Alarm {
  bool operator==(const Alarm&) const = default;
};

/// A node stands for its stored tensor.
using Argument = std::variant<graph::NodeId, Weights, Alarm>;

struct BuiltKernel {
  shader::Kernel kernel;
  std::vector<Argument> arguments;
};

/// Who runs a schedule's code. In a chain, one work group plays all of a schedule's in turn.
struct Worker {
  shader::Index group;
  shader::Index thread;
};

struct Schedule {
  std::string description;  ///< Its first word names the kernel
  Work work;
  std::function<void(FusedKernel&, const Worker&)> emit;
  double estimated_cycles = 0;  ///< From its work, unless it has a model of its own
};

using Schedules = std::vector<Schedule>;

/// Every schedule that fits the device, in no order.
Schedules list_schedules(const Task& task);
/// The same, the likely fastest first. There is always one.
Schedules schedules_for(const Task& task);

BuiltKernel build(const Task& task, const Schedule& schedule);

void add_elementwise_schedules(const Task& task, Schedules& schedules);
void add_update_schedules(const Task& task, Schedules& schedules);
void add_reduction_schedules(const Task& task, Schedules& schedules);
void add_scan_schedules(const Task& task, Schedules& schedules);
void add_sort_schedules(const Task& task, Schedules& schedules);
void add_scatter_schedules(const Task& task, Schedules& schedules);
void add_suppression_schedules(const Task& task, Schedules& schedules);
void add_window_schedules(const Task& task, Schedules& schedules);
void add_register_product_schedules(const Task& task, Schedules& schedules);
void add_vector_product_schedules(const Task& task, Schedules& schedules);
void add_staged_product_schedules(const Task& task, Schedules& schedules);
void add_matrix_product_schedules(const Task& task, Schedules& schedules);
void add_tile_product_schedules(const Task& task, Schedules& schedules);

}  // namespace litejet::kernels
