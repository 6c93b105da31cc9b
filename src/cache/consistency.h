#pragma once

#include "plan/plan.h"

namespace litejet {

/// Whether a plan, whose dispatches name slots that exist, can be laid out and run.
bool is_consistent(const Plan& plan);

}  // namespace litejet
