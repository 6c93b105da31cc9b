// Kernels that copy whole tensors, as many at once as the device has buffers for.
#pragma once

#include "plan/selection.h"

namespace litejet {

/// Its buffers are pairs, from and to, of these sizes.
shader::Kernel copy_kernel(const std::vector<int64_t>& sizes, const Capabilities& device);

/// Adds the kernels that copy a plan's updated inputs to their outputs.
void add_copies(const Capabilities& device, Plan& plan);

/// Whether a loop's body can write a carried value over the old one, which no kernel reads.
bool is_carried_in_place(const Selection& body, size_t carried);
/// The kernels that end a step, by copying the body's other outputs to its inputs.
std::vector<SelectedKernel> carrying_kernels(const Selection& body, const Capabilities& device);

}  // namespace litejet
