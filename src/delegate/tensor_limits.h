// The limits on a tensor's size, from which attention's scores are free while no plan stores them.
#pragma once

#include "delegate/options.h"
#include "import/partition.h"

namespace litejet {

/// Those that it reads, and then those that it writes.
std::vector<const import::TensorInfo*> tensors_of(const import::Op& op);

/// Throws the reason if the device cannot hold it.
void require_room(const import::TensorInfo& tensor, const Capabilities& device);

/// Whether those of a partition's `ops` that have a tensor past a limit can be planned all the
/// same.
bool can_plan_oversized(import::Ops ops, std::span<const int> outputs, const Options& options,
                        Device& device);

}  // namespace litejet
