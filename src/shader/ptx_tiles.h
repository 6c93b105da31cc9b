// Tiles as Hopper's instructions: `cp.async.bulk.tensor`, `mbarrier` and `wgmma`.
#pragma once

#include <optional>

#include "shader/kernel.h"

namespace litejet::shader {

struct TileDeclarations {
  std::string preamble;
  std::vector<std::string> parameters;
  std::string opening;  ///< The kernel's first statements
};

TileDeclarations declare_views(const std::vector<TensorView>& views);

/// Nothing for an instruction that has nothing to do with tiles.
std::optional<std::string> tile_pattern(const Instruction& instruction, const Kernel& kernel);

}  // namespace litejet::shader
