// NumPy's file format for one array.
#pragma once

#include "validation/value.h"

namespace litejet::media {

bool is_npy(ByteView file);
/// In C order and little-endian, however it was saved.
validation::Value read_npy(ByteView file);
Bytes write_npy(const validation::Value& value);

}  // namespace litejet::media
