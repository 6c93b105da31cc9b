// The subgraph that defines a composite.
#pragma once

#include <map>
#include <memory>

#include "import/op.h"

namespace litejet::import {

struct Decomposition {
  /// Throws the reason unless Litejet takes every op of the host's subgraph `index`.
  Decomposition(host::Context& caller, int index);

  std::vector<std::shared_ptr<const Op>> ops;
  /// The tensors that it reads and does not make, by index. The host hides their true order.
  std::map<int, TensorInfo> parameters;
  int result = 0;
};

}  // namespace litejet::import
