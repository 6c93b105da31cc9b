#pragma once

#include "device/device.h"

namespace litejet {

/// Corrects what a driver reports, where it is known to mislead.
void apply_quirks(const DeviceInfo& info, Capabilities& capabilities);

/// What NVIDIA's GPUs offer through PTX, by compute capability times ten.
void add_ptx_capabilities(int architecture, Capabilities& capabilities);

Capabilities cuda_capabilities(int architecture, int compute_units, int max_shared_bytes);

}  // namespace litejet
