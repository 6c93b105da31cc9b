#pragma once

#include "shader/kernel.h"

namespace litejet::shader {

/// Moves before the Loop at `loop` the loads of constants that are the same in each of its
/// iterations, up to `most_words` for a thread. Compilers do not, across a barrier.
void hoist_constant_loads(Kernel& kernel, int loop, int64_t most_words);

}  // namespace litejet::shader
