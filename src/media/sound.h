#pragma once

#include "base/bytes.h"

namespace litejet::media {

/// Whether the file starts as a WAV, FLAC or Ogg file does.
bool is_sound(ByteView file);

/// Frames of interleaved channels, from -1 to 1, at `rate` frames a second. Several channels are
/// averaged into one, and one is repeated into several.
std::vector<float> read_sound(ByteView file, int rate, int channels);

}  // namespace litejet::media
