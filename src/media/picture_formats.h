// The formats of pictures, and the forms of each that stb_image would misread.
#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace litejet::media {

/// Throws unless the file starts as one of the formats does.
void require_picture(ByteView file);

/// The same picture, in a form that the decoder reads right. Throws the cause if there is none.
Bytes decodable(ByteView file);

/// Bytes beyond the end read as zero.
uint32_t number_at(std::string_view bytes, size_t position, size_t size, bool is_little = false);

}  // namespace litejet::media
