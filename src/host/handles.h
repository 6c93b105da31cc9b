// The tensors that stand for resource variables.
#pragma once

#include <map>
#include <string>

#include "host/abi.h"

namespace litejet::host {

/// The variable of each handle that the subgraph is given, that a VAR_HANDLE of it makes, or that
/// a WHILE passes on. Equal names in any subgraphs of an interpreter are one variable.
std::map<int, std::string> find_handles(Context& context, std::map<int, std::string> given = {});

}  // namespace litejet::host
