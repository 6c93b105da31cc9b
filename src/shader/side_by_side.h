#pragma once

#include <span>

#include "shader/kernel.h"

namespace litejet::shader {

/// One kernel whose work groups are those of each part in turn. So are its buffers. It has the most
/// threads that any part has, and a part with fewer must have no barrier.
Kernel side_by_side(std::span<const Kernel> parts);

}  // namespace litejet::shader
