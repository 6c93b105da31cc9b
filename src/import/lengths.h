// What importers share to follow live lengths.
#pragma once

#include "import/scope.h"

namespace litejet::import {

/// Lets every op of a family of element-wise functions follow lengths.
OpFamily element_by_element(OpFamily family);

/// The lengths that operands broadcast to, from the right. Each is then given a capacity that
/// broadcasts with the others', and only the first `rank - kept_axes` axes take part.
Sizes broadcast_together(const Scope& scope, std::vector<Padded>& operands, size_t kept_axes = 0);

/// The result's length along an axis of several operands, which must all have it.
Size common_length(const Scope& scope, const Size& a, const Size& b);

/// One size may be -1.
Padded checked_reshape(const Scope& scope, const Padded& x, Sizes sizes);

}  // namespace litejet::import
