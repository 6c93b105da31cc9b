#pragma once

#include "shader/kernel.h"
#include "shader/target.h"

namespace litejet::shader {

Source print(const Kernel& kernel, Dialect dialect);

}  // namespace litejet::shader
