// One work group that plays several kernels in turn, again and again.
#pragma once

#include <optional>

#include "shader/kernel.h"

namespace litejet::shader {

struct Stage {
  Kernel kernel;
  std::vector<int> buffers;  ///< The repetition's, for each of its arguments
};

struct Repetition {
  int threads = 1;  ///< At least those of any stage
  /// More than one make a cluster. Each has a copy of every shared buffer. They divide a large
  /// stage among them, and each plays all of a small one.
  int groups = 1;
  /// Those that one stage of a step writes and another reads must be shared.
  std::vector<Buffer> buffers;
  std::vector<Stage> before;
  std::vector<Stage> step;
  std::vector<Stage> after;
  std::optional<int> goes_on;  ///< A shared buffer. A step does nothing if it starts with a zero
};

bool can_be_stage(const Kernel& kernel, bool in_cluster);
Kernel repeat(const Repetition& repetition, int64_t steps);

/// Over all the loops of one thread.
int64_t loop_iterations(const Kernel& kernel);

}  // namespace litejet::shader
