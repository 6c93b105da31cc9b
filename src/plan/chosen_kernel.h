#pragma once

#include "kernels/schedule.h"

namespace litejet {

/// A schedule, built and printed.
struct ChosenKernel {
  ChosenKernel() = default;
  ChosenKernel(const kernels::Task& task, const kernels::Schedule& schedule);
  ChosenKernel(kernels::BuiltKernel built, std::string schedules, const Capabilities& device);

  std::string description;
  Source source;
  int64_t groups = 1;
  double estimated_cycles = 0;
  std::vector<kernels::Argument> arguments;
  std::vector<int64_t> argument_bytes;
  std::vector<size_t> written;  ///< Of the arguments. The alarm does not count
};

}  // namespace litejet
