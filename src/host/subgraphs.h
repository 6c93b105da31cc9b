// Questions about a subgraph, which the host answers only while a delegate is being applied to it.
#pragma once

#include <functional>

#include "host/abi.h"

namespace litejet::host {

/// In the order of the execution plan.
void for_each_node(Context& context,
                   const std::function<void(int index, const Node&, const Registration&)>& visit);

/// The context of subgraph number `index` of the same interpreter.
const Context* sibling(Context& context, int index);

}  // namespace litejet::host
