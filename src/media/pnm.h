#pragma once

#include "base/bytes.h"

namespace litejet::media {

/// A Netpbm picture, from P1 to P6, as a binary one whose maximum value is 255.
Bytes to_8_bit_pnm(ByteView file);

}  // namespace litejet::media
