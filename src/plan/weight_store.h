// One copy of each weight on a device, for every plan in the process that needs it.
#pragma once

#include "plan/plan.h"

namespace litejet {

/// What fills a slot for as long as its plan lives.
struct Share {
  std::shared_ptr<Memory> memory;
  int64_t offset = 0;
};

/// An entry for each slot, which is empty unless that is for weights. Those that are not on the
/// device yet are packed and put there. They leave with the last share in their memory.
std::vector<Share> share_weights(const Plan& plan, Device& device);

}  // namespace litejet
