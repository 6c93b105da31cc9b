#pragma once

#include "plan/executable.h"
#include "plan/program_pool.h"

namespace litejet {

/// A tiny plan with a known answer, which shows that a device compiles and computes.
Plan make_probe_plan(ProgramPool& pool);

/// Throws unless the probe gives its answer.
void run_probe(Executable& probe);

}  // namespace litejet
