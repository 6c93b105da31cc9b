#pragma once

#include "kernels/chain.h"

namespace litejet::kernels {

/// None unless the links are attention, and the device has matrix units for it.
void add_attention_schedules(const std::vector<Link>& links, Schedules& schedules);

}  // namespace litejet::kernels
