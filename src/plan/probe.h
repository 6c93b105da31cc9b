#pragma once

#include "base/log.h"
#include "plan/executable.h"
#include "plan/planner.h"

namespace litejet {

/// Gets a plan's executable, from a cache or by calling its argument.
using Obtain = std::function<std::unique_ptr<Executable>(const std::function<CompiledPlan()>&)>;

/// Throws unless the pool's device compiles a tiny plan and gives its known answer. Switches off
/// each capability that the driver refuses, or gets wrong.
void probe_device(ProgramPool& pool, const Obtain& obtain, const Log& log);

}  // namespace litejet
