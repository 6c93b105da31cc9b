// Sparse constants: a tree with one level for each axis and each block axis, dense or compressed.
#pragma once

#include "graph/types.h"
#include "host/abi.h"

namespace litejet::import {

/// Throws unless every stored value has a place in `shape`.
void check_sparse(const host::Sparsity& sparsity, const Shape& shape, Type type, ByteView values);

Bytes densify(const host::Sparsity& sparsity, const Shape& shape, Type type, ByteView values);

}  // namespace litejet::import
