// What the ops that take indices share.
#pragma once

#include "import/scope.h"

namespace litejet::import {

/// `limits` holds one size for each index of the last axis of `positions`, or one for all.
void check_range(Scope& scope, const Padded& positions, const Sizes& limits);

/// Rows of coordinates into the leading axes of `x`, as positions among those axes.
Padded flat_positions(Scope& scope, const Padded& coordinates, const Padded& x);

/// `lengths`, followed by those of `x` from `axis` on.
Sizes followed_by(Sizes lengths, const Padded& x, size_t axis);

/// `shape` with its first `count` axes merged.
Shape merge_leading(const Shape& shape, int64_t count);

}  // namespace litejet::import
