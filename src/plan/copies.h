#pragma once

#include "plan/plan.h"

namespace litejet {

/// Adds the kernels that copy a plan's updated inputs to their outputs, as many at once as the
/// device has buffers for.
void add_copies(const Capabilities& device, Dialect dialect, Plan& plan);

}  // namespace litejet
