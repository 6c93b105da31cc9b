#pragma once

#include "validation/value.h"

namespace litejet::validation {

/// A model whose first subgraph is that signature's, and that has no other signature. Throws the
/// keys that there are, if that is none of them.
Model with_one_signature(const Model& model, const std::string& key);

}  // namespace litejet::validation
