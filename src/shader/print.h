#pragma once

#include "shader/kernel.h"
#include "shader/target.h"

namespace litejet::shader {

Source print(const Kernel& kernel, const Capabilities& device);

}  // namespace litejet::shader
