#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace litejet::validation {

struct Picture {
  int height = 0;
  int width = 0;
  int channels = 0;
  std::vector<uint8_t> pixels;
};

/// Only the sizes, from the header. Throws if the bytes are no picture.
Picture measure_picture(ByteView file);
/// To grey, grey and alpha, RGB or RGBA.
Picture decode_picture(ByteView file, int channels);
Picture resize_picture(const Picture& picture, int height, int width);
Bytes encode_jpeg(const Picture& picture);
Bytes encode_png(const Picture& picture);

inline bool is_jpeg(ByteView file) {
  return file.size() >= 2 && file[0] == std::byte{0xFF} && file[1] == std::byte{0xD8};
}

}  // namespace litejet::validation
