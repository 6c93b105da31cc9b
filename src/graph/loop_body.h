#pragma once

#include "graph/loop.h"

namespace litejet::graph {

/// Whether each node of their graph depends on the current value of any of `carries`.
std::vector<bool> find_varying(const std::vector<Carry>& carries);

/// Adds a Loop whose body is made of the nodes that are `inside`. Gives the value of each carry
/// after it.
Tensors add_loop(Loop loop, const std::vector<Carry>& carries, const std::vector<bool>& inside);

}  // namespace litejet::graph
