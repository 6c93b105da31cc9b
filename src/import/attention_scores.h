#pragma once

#include <set>

#include "host/subgraphs.h"

namespace litejet::import {

/// The tensors from a product, through a softmax, to the next product. Long attention stores none
/// of them, so they may be of any size.
std::set<int> find_attention_scores(host::Context& context);

}  // namespace litejet::import
