#pragma once

#include "base/shared_library.h"

namespace litejet::cuda {

/// Makes the library's own calls of `signal` do nothing. For each kernel, NVRTC would otherwise
/// take SIGINT, SIGTERM and SIGXFSZ from the host, and it has no option against that.
void mute_signal_calls(const SharedLibrary& library);

}  // namespace litejet::cuda
