// Runs the kernel language on the host, for the instructions that no software device has.
#pragma once

#include <span>

#include "base/bytes.h"
#include "shader/kernel.h"
#include "shader/target.h"

namespace litejet {

Capabilities hopper();

namespace shader {

/// The threads of a work group, a cluster or a squad move in step. A copy arrives, and tiles are
/// multiplied, only when that is awaited. Throws on an access outside a buffer.
void interpret(const Kernel& kernel, int64_t groups,
               std::span<const std::span<std::byte>> arguments);

}  // namespace shader
}  // namespace litejet
