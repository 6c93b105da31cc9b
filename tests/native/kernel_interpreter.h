// Runs the kernel language on the host, for the instructions that no software device has.
#pragma once

#include <span>

#include "base/bytes.h"
#include "shader/kernel.h"

namespace litejet::shader {

/// A work group's threads move in step. Throws on an access outside a buffer.
void interpret(const Kernel& kernel, std::span<Bytes* const> arguments);

}  // namespace litejet::shader
