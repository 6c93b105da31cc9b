// What convolutions in two and three dimensions share.
#pragma once

#include "import/weighted_sum.h"

namespace litejet::import {

/// The output's stored values, for images `x` and a filter [outputs, rows, columns, inputs].
Tensor convolve(const Scope& scope, const WeightedOperands& operands, Tensor x, Tensor filter,
                const graph::Sliding& rows, const graph::Sliding& columns);

Lowering import_conv_3d(Op& op);
Lowering import_conv_3d_transpose(Op& op);

}  // namespace litejet::import
