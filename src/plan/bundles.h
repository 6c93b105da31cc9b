// Small kernels that need nothing of each other, such as a layer's three projections, share one
// dispatch.
#pragma once

#include "kernels/schedule.h"

namespace litejet {

/// Groups kernels, which are in an order that they can run in. So are the groups.
std::vector<std::vector<size_t>> find_bundles(const std::vector<kernels::BuiltKernel>& kernels,
                                              const std::vector<bool>& is_small,
                                              const Capabilities& device);

kernels::BuiltKernel join(std::vector<kernels::BuiltKernel> parts);

}  // namespace litejet
