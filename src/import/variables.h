// Resource variables. Every handle is resolved to a name on import, so none is left for a call.
#pragma once

#include "import/op.h"

namespace litejet::import {

/// Stands for whether CALL_ONCE has run a subgraph, which is state like a variable's value.
std::string initialiser_name(int subgraph);

/// Those of an op and of all that is inlined in it, in order.
std::vector<VariableUse> variable_uses(const Op& op);
bool uses_variables(const Ops& ops);

/// What a sequence of ops takes from earlier calls, and leaves to later ones.
struct VariableFlow {
  explicit VariableFlow(const Ops& ops);

  struct Source {
    VariableUse use;           ///< The first
    bool is_required = false;  ///< Otherwise it is zeros until something assigns it
  };

  Ops initialisers;  ///< Each CALL_ONCE. They come before all the other ops, and are no part of
                     ///< them
  std::vector<Source> read;
  std::vector<VariableUse> written;
};

}  // namespace litejet::import
