// The order of a subgraph's inputs and outputs, for which the host's C API has no call.
#pragma once

#include <vector>

#include "host/abi.h"

namespace litejet::host {

/// Tensor indices. An input that nothing reads may be `kAbsent`.
struct SubgraphEnds {
  std::vector<int> inputs;
  std::vector<int> outputs;
};

/// Those of `callee`, which a node of `caller` runs. Throws if this host keeps them elsewhere.
SubgraphEnds subgraph_ends(Context& caller, const Context& callee, size_t inputs, size_t outputs);

}  // namespace litejet::host
