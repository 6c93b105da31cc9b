// MatrixFma, as a product of cooperative matrices.
//
// Vulkan leaves open which elements a thread holds. These take them to be in the kernel language's
// order, so a device has `matrix_tiles` only once the probe has shown that they are.
#pragma once

#include "shader/kernel.h"
#include "shader/spirv/module.h"

namespace litejet::shader::spirv {

/// Comes before anything is declared, since it changes the memory model.
void allow_matrices(Module& module);

/// Takes the instruction's operands, with the variables as pointers.
void multiply_matrices(Module& module, MatrixType type, const Words& operands);

}  // namespace litejet::shader::spirv
