#pragma once

#include "shader/kernel.h"
#include "shader/target.h"

namespace litejet::shader::spirv {

/// For Vulkan 1.1. The kernel's arguments are the bindings of set zero.
std::string print(const Kernel& kernel, const Capabilities& device);

}  // namespace litejet::shader::spirv
