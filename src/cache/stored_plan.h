// A plan and its compiled programs, as bytes. Only the build that wrote them reads them.
#pragma once

#include "plan/plan.h"

namespace litejet {

struct StoredPlan {
  /// Its sources come back without their code, and the weights that are stored apart with no
  /// `pack`.
  Plan plan;
  std::vector<ByteView> binaries;
};

/// Weights that take more than one page of a disk.
inline bool is_stored_apart(const Slot& slot) {
  return slot.kind == Slot::Kind::Weights && slot.bytes > 4096;
}

Bytes serialize(const StoredPlan& stored);

/// The result shares `bytes`. Throws if they do not hold a plan whose parts fit together.
StoredPlan deserialize(const SharedBytes& bytes);

}  // namespace litejet
