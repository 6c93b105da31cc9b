// Small kernels that need nothing of each other, such as a layer's three projections, share one
// dispatch.
#pragma once

#include "plan/selection.h"

namespace litejet {

/// Takes kernels in an order that they can run in, and gives such an order.
std::vector<SelectedKernel> bundle(std::span<SelectedKernel> kernels, const Capabilities& device);

}  // namespace litejet
