#pragma once

#include "shader/printer.h"

namespace litejet::shader {

/// What GLSL ES lacks, or defines too loosely for float32 results.
std::span<const Helper> glsl_helpers();

}  // namespace litejet::shader
