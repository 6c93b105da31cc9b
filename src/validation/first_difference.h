// Finds the op at which a delegate's results start to differ from the CPU's.
#pragma once

#include "validation/layers.h"

namespace litejet::validation {

/// There is none if the whole model agrees. A fault that shows only where ops are fused takes a
/// bisection, and `on_step` then gets the number of ops that are about to be tried.
std::optional<OpVerdict> find_first_difference(const Model& model, const Setup& setup,
                                               const Samples& samples,
                                               const std::function<void(size_t)>& on_step);

}  // namespace litejet::validation
