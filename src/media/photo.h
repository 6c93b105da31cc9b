#pragma once

#include "validation/picture.h"

namespace litejet::media {

/// A picture as a viewer shows it: turned as its EXIF data says, and on white unless `channels`
/// keeps its alpha.
validation::Picture read_photo(ByteView file, int channels);

}  // namespace litejet::media
