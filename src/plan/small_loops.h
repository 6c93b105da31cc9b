// A loop with little work in a step, such as a recurrent cell, takes many steps in one kernel. One
// work group, or one cluster, plays each of the body's kernels in turn, and keeps their tensors in
// shared memory.
#pragma once

#include "plan/selection.h"
#include "shader/repeat.h"

namespace litejet {

class SmallLoop {
 public:
  /// Nothing unless it fits the device, and is likely to be faster than dispatches for each step.
  static std::unique_ptr<SmallLoop> make(const graph::Loop& loop, const Capabilities& device,
                                         PlanSettings settings, ProgramPool& pool, const Log& log);

  SmallLoop(Selection body, bool is_conditional, int groups, const Capabilities& device);

  const Selection& body() const { return body_; }
  /// In one dispatch.
  int64_t most_steps() const { return most_steps_; }
  SelectedKernel kernel(int64_t steps) const;

 private:
  bool fits(const Capabilities& device) const;
  int64_t bytes_of(graph::NodeId tensor) const;
  int in_shared_memory(graph::NodeId tensor);
  int as_argument(const kernels::Argument& argument, shader::Buffer buffer);
  shader::Stage stage_for(const kernels::BuiltKernel& built);
  void add_carrying(const Capabilities& device);

  Selection body_;
  shader::Repetition repetition_;
  std::vector<kernels::Argument> arguments_;
  std::vector<int> argument_buffers_;
  std::map<graph::NodeId, int> shared_;
  double step_cycles_;
  int64_t most_steps_ = 0;
};

}  // namespace litejet
