#pragma once

#include <span>

#include "shader/kernel.h"

namespace litejet::shader {

/// One kernel whose work groups are those of each part in turn. The parts must have the same number
/// of threads. Its buffers are those of each part in turn too.
Kernel join(std::span<const Kernel> parts);

}  // namespace litejet::shader
