// What importers share to follow live lengths.
#pragma once

#include "import/scope.h"

namespace litejet::import {

using graph::capacity_for;
using graph::live_reduce;
using graph::masked;

/// Lets every op of a family of element-wise functions follow lengths.
OpFamily element_by_element(OpFamily family);

/// For an op that treats each of its first input's last `rank` axes alone: the other axes may have
/// live lengths.
OpEntry over_leading_axes(size_t rank, OpEntry entry);

/// What a tensor holds for a real zero.
Scalar stored_zero(const TensorInfo& info);

/// The length that two broadcast to. One that is 1 on some runs stretches on those.
Size broadcast_length(const Scope& scope, const Size& a, const Size& b);
/// The lengths that operands broadcast to, from the right. Each is then given a capacity that
/// broadcasts with the others', and only the first `rank - kept_axes` axes take part.
Sizes broadcast_together(const Scope& scope, std::vector<Padded>& operands, size_t kept_axes = 0);

/// The result's length along an axis of several operands, which must all have it.
Size common_length(const Scope& scope, const Size& a, const Size& b);

Padded checked_broadcast(const Scope& scope, const Padded& x, const Sizes& sizes);
/// One size may be -1.
Padded checked_reshape(const Scope& scope, const Padded& x, Sizes sizes);

}  // namespace litejet::import
