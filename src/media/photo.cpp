#include "media/photo.h"

#include <algorithm>

#include "base/error.h"
#include "media/picture_formats.h"

namespace litejet::media {
namespace {

using validation::Picture;

constexpr uint32_t kOrientationTag = 0x112;

/// From a JPEG's APP1 segment, or a PNG's eXIf chunk. Empty if there is neither.
std::string_view exif_of(std::string_view file) {
  if (file.starts_with("\x89PNG")) {
    for (size_t at = 8; at + 8 <= file.size(); at += size_t{12} + number_at(file, at, 4)) {
      if (file.substr(at + 4, 4) == "eXIf") return file.substr(at + 8);
    }
  } else if (validation::is_jpeg(bytes_of(file))) {
    for (size_t at = 2; at + 10 <= file.size() && file[at] == '\xFF';
         at += 2 + number_at(file, at + 2, 2)) {
      if (file[at + 1] == '\xE1' && file.substr(at + 4, 4) == "Exif") return file.substr(at + 10);
    }
  }
  return {};
}

uint32_t orientation_of(std::string_view exif) {
  const auto read = [&](size_t position, size_t size) {
    return number_at(exif, position, size, exif.starts_with("II"));
  };
  const size_t directory = read(4, 4);
  for (size_t i = 0; i < read(directory, 2); ++i) {
    const size_t entry = directory + 2 + 12 * i;
    if (read(entry, 2) == kOrientationTag) return read(entry + 8, 2);
  }
  return 1;
}

Picture turned(const Picture& stored, uint32_t orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const bool swaps = orientation >= 5;
  const bool mirrors_columns = contains("2378", std::to_string(orientation));
  const bool mirrors_rows = contains("3467", std::to_string(orientation));
  Picture shown = stored;
  if (swaps) std::swap(shown.height, shown.width);
  auto place = shown.pixels.begin();
  for (int y = 0; y < shown.height; ++y) {
    for (int x = 0; x < shown.width; ++x) {
      size_t row = swaps ? x : y;
      size_t column = swaps ? y : x;
      if (mirrors_rows) row = stored.height - 1 - row;
      if (mirrors_columns) column = stored.width - 1 - column;
      place = std::copy_n(&stored.pixels[(row * stored.width + column) * stored.channels],
                          stored.channels, place);
    }
  }
  return shown;
}

Picture on_white(const Picture& picture) {
  Picture opaque{picture.height, picture.width, picture.channels - 1};
  for (size_t i = 0; i < picture.pixels.size(); i += picture.channels) {
    const int alpha = picture.pixels[i + opaque.channels];
    for (int c = 0; c < opaque.channels; ++c) {
      opaque.pixels.push_back(255 - ((255 - picture.pixels[i + c]) * alpha + 127) / 255);
    }
  }
  return opaque;
}

}  // namespace

Picture read_photo(ByteView file, int channels) {
  const Bytes checked = decodable(file);
  const Picture picture = channels == 4
                              ? validation::decode_picture(checked, channels)
                              : on_white(validation::decode_picture(checked, channels + 1));
  return turned(picture, orientation_of(exif_of(characters_of(file))));
}

}  // namespace litejet::media
