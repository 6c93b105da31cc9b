#pragma once

#include "import/partition.h"

namespace litejet {

/// The multiply-adds that a partition takes off the CPU, less the like cost of its copies. Shapes
/// may be stale, so it serves only to rank partitions.
double work_saved(const import::Ops& ops);

}  // namespace litejet
