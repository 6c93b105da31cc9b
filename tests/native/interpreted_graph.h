// Graphs whose kernels run in the interpreter.
#pragma once

#include "kernel_interpreter.h"
#include "kernels/schedule.h"

namespace litejet {

struct Outcome {
  std::vector<double> values;  ///< Of the first output
  bool has_overflowed = false;
};

/// A graph with its groups, for one device and precision.
struct Fused {
  Fused(const graph::Graph& given, const Capabilities& capabilities, bool allows_halves);

  /// Of the last `links` groups as one kernel: those whose description holds `wanted`.
  kernels::Schedules endings(size_t links, std::string_view wanted) const;
  Outcome run(std::span<const kernels::BuiltKernel> built, const std::vector<Bytes>& inputs) const;

  Capabilities device;
  graph::Graph graph;
  graph::Fusion fusion;
  std::vector<kernels::Task> tasks;
};

}  // namespace litejet
