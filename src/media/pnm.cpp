#include "media/pnm.h"

#include <charconv>

#include "base/error.h"

namespace litejet::media {
namespace {

constexpr std::string_view kSpaces = " \t\n\v\f\r";
constexpr uint32_t kLargestMaximum = 65535;

class Reader {
 public:
  explicit Reader(std::string_view characters) : rest_(characters) {}

  uint32_t byte() {
    require(!rest_.empty(), "the picture is cut short");
    const auto first = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return first;
  }

  /// Takes one space, where a comment counts as one.
  bool space() {
    require(!rest_.empty(), "the picture is cut short");
    if (rest_.front() == '#') {
      rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    } else if (!contains(kSpaces, rest_.substr(0, 1))) {
      return false;
    }
    byte();
    return true;
  }

  /// Of a plain bitmap, which needs no spaces between them.
  uint32_t digit() {
    while (space()) continue;
    return byte() - '0';
  }

  /// With the space that ends it, without which its last digits may be missing.
  uint32_t number() {
    while (space()) continue;
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    rest_.remove_prefix(end - rest_.data());
    require(error == std::errc() && space(), "the picture is damaged (it holds a bad number)");
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace

Bytes to_8_bit_pnm(ByteView file) {
  const char kind = characters_of(file)[1];
  const bool is_plain = kind <= '3';
  const bool is_bitmap = kind == '1' || kind == '4';
  const bool has_colour = kind == '3' || kind == '6';
  Reader reader(characters_of(file).substr(2));
  const uint64_t width = reader.number();
  const uint64_t height = reader.number();
  const uint32_t maximum = is_bitmap ? 1 : reader.number();
  require(width > 0 && height > 0, "the picture has no pixels");
  require(maximum > 0 && maximum <= kLargestMaximum,
          "the picture is damaged (its maximum value is {})", maximum);

  uint32_t bits = 0;
  const auto sample = [&](uint64_t column) {
    if (is_plain) return is_bitmap ? reader.digit() : reader.number();
    if (is_bitmap) {
      if (column % 8 == 0) bits = reader.byte();
      return bits >> (7 - column % 8) & 1;
    }
    const uint32_t first = reader.byte();
    return maximum > 255 ? first << 8 | reader.byte() : first;
  };

  const std::string header = text("P{} {} {} 255\n", has_colour ? 6 : 5, width, height);
  Bytes result(bytes_of(header).begin(), bytes_of(header).end());
  for (uint64_t row = 0; row < height; ++row) {
    for (uint64_t column = 0; column < width * (has_colour ? 3 : 1); ++column) {
      const uint32_t value = sample(column);
      require(value <= maximum, "the picture is damaged (it holds {}, and its maximum value is {})",
              value, maximum);
      // In a bitmap, 1 is black.
      const uint32_t light = is_bitmap ? 1 - value : value;
      result.push_back(static_cast<std::byte>((light * 255 + maximum / 2) / maximum));
    }
  }
  return result;
}

}  // namespace litejet::media
