// Tensors that are an earlier one with some elements replaced, as a decoder's caches are.
#pragma once

#include <set>

#include "import/op.h"

namespace litejet::import {

/// For each such result of the ops, the tensors from outside them whose elements it may keep.
std::map<int, std::set<int>> carried_state(const Ops& ops);

}  // namespace litejet::import
