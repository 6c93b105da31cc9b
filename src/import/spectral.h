#pragma once

#include "import/scope.h"

namespace litejet::import {

/// The first `bins` of the Fourier transform of [count, length, parts], as [count, bins, 2]. The
/// length is a power of two. With one part, the input is real.
Tensor fourier_transform(Tensor x, int64_t bins);

}  // namespace litejet::import
