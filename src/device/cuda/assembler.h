#pragma once

#include "base/bytes.h"

namespace litejet::cuda {

/// Turns each PTX text into machine code for a compute capability (times ten), with the assembler
/// in NVIDIA's driver. Throws if there is none.
std::vector<Bytes> assemble(const std::vector<Bytes>& texts, int architecture);

}  // namespace litejet::cuda
