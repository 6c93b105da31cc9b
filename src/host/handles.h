// The tensors that stand for resource variables.
#pragma once

#include <map>
#include <string>

#include "host/abi.h"

namespace litejet::host {

/// The variable of each handle that a VAR_HANDLE of the subgraph makes. Equal names in any
/// subgraphs of an interpreter are one variable.
std::map<int, std::string> find_handles(Context& context);

}  // namespace litejet::host
