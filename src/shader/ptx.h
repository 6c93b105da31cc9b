// Intrinsics as inline PTX, which CUDA and NVIDIA's OpenCL compiler both accept.
#pragma once

#include <optional>

#include "shader/printer.h"

namespace litejet::shader {

std::span<const Helper> ptx_helpers();

/// Nothing for the instructions that need no PTX.
std::optional<std::string> ptx_pattern(const Instruction& instruction);

}  // namespace litejet::shader
