#pragma once

#include "shader/kernel.h"
#include "shader/target.h"

namespace litejet::shader {

/// A CUDA kernel's parameters are its arguments, these, and its views. Each of these names memory
/// to bring into the cache: the address of its first page, plus the number of pages.
inline constexpr size_t kPrefetches = 3;
inline constexpr int64_t kPrefetchedPage = 4096;

Source print(const Kernel& kernel, const Capabilities& device);

}  // namespace litejet::shader
