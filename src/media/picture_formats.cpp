#include "media/picture_formats.h"

#include "base/error.h"
#include "media/pnm.h"
#include "validation/picture.h"

namespace litejet::media {
namespace {

uint32_t crc32(std::string_view bytes) {
  constexpr uint32_t kPolynomial = 0xEDB88320;
  uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * kPolynomial;
  }
  return ~crc;
}

/// Where the data stops early at an end marker, the decoder makes up the rest from zeros. Only
/// then do other bits before that marker change the picture.
void check_jpeg(ByteView file) {
  constexpr std::string_view kEnd = "\xFF\xD9";
  if (!characters_of(file).ends_with(kEnd)) return;
  std::string padded(characters_of(file));
  padded.insert(padded.find_last_not_of('\xFF', padded.size() - kEnd.size()) + 1, 8, '\x55');
  const std::vector<uint8_t> pixels = validation::decode_picture(file, 3).pixels;
  require(validation::decode_picture(bytes_of(padded), 3).pixels == pixels,
          "the picture is cut short");
}

/// The decoder ignores checksums, and swaps red and blue in the PNGs that Xcode packs.
void check_png(std::string_view file) {
  std::string_view type;
  for (size_t at = 8; type != "IEND";) {
    const size_t length = number_at(file, at, 4);
    require(at + length + 12 <= file.size(), "the picture is cut short");
    type = file.substr(at + 4, 4);
    require(type != "CgBI", "it is in Apple's variant of PNG; save it as an ordinary one");
    const bool holds_pixels = (type[0] & 0x20) == 0 || type == "tRNS";
    require(!holds_pixels ||
                crc32(file.substr(at + 4, length + 4)) == number_at(file, at + 8 + length, 4),
            "the picture is damaged (the checksum at byte {} is wrong)", at + 8 + length);
    at += length + 12;
  }
}

/// The decoder drops the last four colours of an OS/2 palette.
void check_bmp(std::string_view file) {
  const bool is_os2 = number_at(file, 14, 4, true) == 12;
  require(!is_os2 || number_at(file, 24, 2, true) == 24,
          "it is an OS/2 bitmap with a palette; save it as a PNG");
}

enum class Format : uint8_t { Jpeg, Png, Bmp, Gif, Pnm };

Format format_of(ByteView file) {
  const std::string_view start = characters_of(file);
  if (validation::is_jpeg(file)) return Format::Jpeg;
  if (start.starts_with("\x89PNG")) return Format::Png;
  if (start.starts_with("BM")) return Format::Bmp;
  if (start.starts_with("GIF8")) return Format::Gif;
  require(start.size() >= 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '6',
          "it is not a picture in JPEG, PNG, BMP, GIF or PNM, a sound in WAV, FLAC or Ogg, or a "
          ".npy array");
  return Format::Pnm;
}

}  // namespace

void require_picture(ByteView file) { format_of(file); }

Bytes decodable(ByteView file) {
  constexpr size_t kGifBackground = 11;
  const Format format = format_of(file);
  if (format == Format::Pnm) return to_8_bit_pnm(file);
  if (format == Format::Jpeg) check_jpeg(file);
  if (format == Format::Png) check_png(characters_of(file));
  if (format == Format::Bmp) check_bmp(characters_of(file));
  Bytes copy(file.begin(), file.end());
  // Viewers leave clear what a frame does not cover. The decoder would paint it, in a wrong hue.
  if (format == Format::Gif && copy.size() > kGifBackground) copy[kGifBackground] = {};
  return copy;
}

uint32_t number_at(std::string_view bytes, size_t position, size_t size, bool is_little) {
  uint32_t number = 0;
  for (size_t i = 0; i < size; ++i) {
    const size_t place = position + (is_little ? size - 1 - i : i);
    number = number << 8 | (place < bytes.size() ? static_cast<uint8_t>(bytes[place]) : 0);
  }
  return number;
}

}  // namespace litejet::media
