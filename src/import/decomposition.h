// A subgraph that an op calls: the definition of a composite, a branch, or a part of a loop.
#pragma once

#include "import/op.h"

namespace litejet::import {

struct Decomposition {
  /// Throws the reason unless Litejet takes every op of the subgraph that `caller` calls.
  Decomposition(const Op& caller, const Site& site, const host::Node& node, int index, Role role);

  const host::Context* subgraph = nullptr;  ///< Only to tell it when the host offers it
  Ops ops;
  /// The tensor that stands for each of the caller's inputs, or `host::kAbsent`.
  std::vector<int> parameters;
  /// Each may be a parameter or a constant.
  std::vector<TensorInfo> results;
};

/// Calls `visit` for an op, and for every op inlined in it.
void for_each_inlined(const Op& op, const std::function<void(const Op&)>& visit);

}  // namespace litejet::import
