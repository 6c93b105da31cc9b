#include "media/drawing.h"

#include <stb/stb_easy_font.h>

#include <algorithm>
#include <cmath>

namespace litejet::media {
namespace {

using validation::Picture;

/// They stand out from photos, and white letters stand out from them.
constexpr auto kBoxColours = std::to_array<Colour>({{230, 25, 45},
                                                    {0, 150, 40},
                                                    {0, 100, 255},
                                                    {205, 0, 205},
                                                    {235, 100, 0},
                                                    {0, 145, 160},
                                                    {120, 50, 240}});

void fill(Picture& picture, int left, int top, int right, int bottom, Colour colour) {
  for (int y = std::max(top, 0); y < std::min(bottom, picture.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(right, picture.width); ++x) {
      std::ranges::copy(colour, &picture.pixels[(static_cast<size_t>(y) * picture.width + x) * 3]);
    }
  }
}

/// The font has only printable ASCII.
std::string printable(const std::string& utf8) {
  std::string ascii;
  for (const char byte : utf8) {
    if ((byte & 0xC0) != 0x80) ascii += byte >= ' ' && byte <= '~' ? byte : '?';
  }
  return ascii;
}

/// Each of the font's dots is a square of so many pixels.
int dot_size(const Picture& picture) {
  constexpr int kPixelsForEachDot = 400;
  return 1 + std::max(picture.width, picture.height) / kPixelsForEachDot;
}

int pixel_at(double share, int size) { return static_cast<int>(std::lround(share * size)); }

Colour box_colour(const Detection& box) {
  return kBoxColours[box.class_index % kBoxColours.size()];
}

}  // namespace

Colour colour_of(size_t class_index) {
  // The index's bits go to red, green and blue in turn, from the top bit of each.
  Colour colour{};
  for (size_t bit = 0; bit < 24; ++bit)
    colour[bit % 3] |= (class_index >> bit & 1) << (7 - bit / 3);
  return colour;
}

void draw_box(Picture& picture, const Detection& box) {
  const int left = pixel_at(box.left, picture.width);
  const int right = pixel_at(box.right, picture.width);
  const int top = pixel_at(box.top, picture.height);
  const int bottom = pixel_at(box.bottom, picture.height);
  const int line = dot_size(picture) + 1;
  fill(picture, left, top, right, top + line, box_colour(box));
  fill(picture, left, bottom - line, right, bottom, box_colour(box));
  fill(picture, left, top, left + line, bottom, box_colour(box));
  fill(picture, right - line, top, right, bottom, box_colour(box));
}

void draw_caption(Picture& picture, const Detection& box, const std::string& caption) {
  struct Corner {
    float x, y, z;
    uint32_t colour;
  };
  constexpr int kLineHeight = 12;
  constexpr int kMargin = 2;
  constexpr size_t kMostStrokesInALetter = 16;
  std::string letters = printable(caption);
  const int dot = dot_size(picture);
  const int width = (stb_easy_font_width(letters.data()) + 2 * kMargin) * dot;
  const int left = std::max(std::min(pixel_at(box.left, picture.width), picture.width - width), 0);
  const int top = std::max(pixel_at(box.top, picture.height) - kLineHeight * dot, 0);
  fill(picture, left, top, left + width, top + kLineHeight * dot, box_colour(box));

  std::vector<std::array<Corner, 4>> strokes(kMostStrokesInALetter * letters.size());
  strokes.resize(stb_easy_font_print(kMargin, kMargin, letters.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof(strokes[0]))));
  const auto at = [dot](int start, float dots) { return start + static_cast<int>(dots) * dot; };
  for (const auto& stroke : strokes) {
    fill(picture, at(left, stroke[0].x), at(top, stroke[0].y), at(left, stroke[2].x),
         at(top, stroke[2].y), {255, 255, 255});
  }
}

}  // namespace litejet::media
