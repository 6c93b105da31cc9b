// A plan and its compiled programs, as bytes. Only the build that wrote them reads them.
#pragma once

#include "plan/plan.h"

namespace litejet {

struct StoredPlan {
  Plan plan;  ///< Its sources come back without their code
  std::vector<SharedBytes> binaries;
};

Bytes serialize(StoredPlan stored);

/// The result shares `bytes`. Throws if they do not hold a plan whose parts fit together.
StoredPlan deserialize(const SharedBytes& bytes);

}  // namespace litejet
