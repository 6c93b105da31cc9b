// Which of an interpreter's variables the device keeps. The CPU's kernels cannot see those, so a
// variable that one of them would use, in any subgraph, stays wholly with the CPU.
#pragma once

#include "delegate/claim.h"

namespace litejet {

/// Whether the subgraph, or what the claim inlines in it, has to do with variables.
bool has_variables(host::Context& context, const Claim& claim);

/// Tries a claim on every subgraph of the interpreter, until they agree.
VariableHomes choose_homes(host::Context& context, const Options& options, Device& device);

/// Throws if the claim leaves the CPU a use of a variable that the device keeps.
void require_homes_kept(host::Context& context, const Claim& claim, const VariableHomes& homes);

}  // namespace litejet
