// How a StableHLO op combines two values, which a subgraph of one op tells.
#pragma once

#include "import/op.h"

namespace litejet::import {

/// Nothing if the subgraph has no op. Throws unless it is Add, Mul, Min, Max, And or Or.
std::optional<ScalarOp> read_combiner(Op& op, int subgraph);

/// What that comes to on booleans.
ScalarOp logical(ScalarOp combiner);

}  // namespace litejet::import
