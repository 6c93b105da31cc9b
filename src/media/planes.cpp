#include "media/planes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "media/drawing.h"

namespace litejet::media {
namespace {

size_t area_of(Size size) { return static_cast<size_t>(size.height) * size.width; }

size_t position_of(const Planes& planes, size_t pixel, size_t channel) {
  return planes.is_planar ? channel * area_of(planes.size) + pixel
                          : pixel * planes.channels + channel;
}

}  // namespace

std::optional<Planes> planes_of(const validation::Value& output, bool is_planar) {
  validation::Shape shape = output.shape;
  if (shape.size() == 3) shape.insert(is_planar ? shape.begin() + 1 : shape.end(), 1);
  if (shape.size() != 4 || shape[0] != 1) return std::nullopt;
  const Planes planes{.size = {shape[is_planar ? 2 : 1], shape[is_planar ? 3 : 2]},
                      .channels = shape[is_planar ? 1 : 3],
                      .is_planar = is_planar,
                      .holds_whole_numbers = element_type(output).kind != 'f' && output.scale == 0};
  if (planes.size.height < 2 || planes.size.width < 2 || planes.channels < 1) return std::nullopt;
  return planes;
}

validation::Picture to_picture(const validation::Value& output, const Planes& planes,
                               const Normalization& pixels) {
  Normalization scaling = pixels;
  if (scaling.empty()) {
    const validation::ElementType& type = element_type(output);
    const auto real = [&](double stored) {
      return planes.holds_whole_numbers ? stored : (stored - output.zero_point) * output.scale;
    };
    scaling = Normalization::between(real(type.lowest), real(type.highest));
  }
  scaling.check(planes.channels);
  const std::vector<double> numbers = real_numbers(output);
  validation::Picture picture{planes.size.height, planes.size.width, planes.channels};
  picture.pixels.reserve(numbers.size());
  for (size_t i = 0; i < area_of(planes.size); ++i) {
    for (int c = 0; c < planes.channels; ++c) {
      const double pixel =
          numbers[position_of(planes, i, c)] * scaling.deviation(c) + scaling.mean(c);
      picture.pixels.push_back(
          static_cast<uint8_t>(std::round(std::fmin(std::fmax(pixel, 0), 255))));
    }
  }
  return picture;
}

ClassMap to_classes(const validation::Value& output, const Planes& planes) {
  const std::vector<double> numbers = real_numbers(output);
  ClassMap map{planes.size, std::vector<uint32_t>(area_of(planes.size))};
  for (size_t i = 0; i < map.classes.size(); ++i) {
    uint32_t& best = map.classes[i];
    if (planes.channels == 1) {
      require(numbers[i] >= 0 && numbers[i] <= INT32_MAX && numbers[i] == std::floor(numbers[i]),
              "the output '{}' holds {:g}, which is no class", output.name, numbers[i]);
      best = static_cast<uint32_t>(numbers[i]);
    }
    for (int c = 1; c < planes.channels; ++c) {
      if (numbers[position_of(planes, i, c)] > numbers[position_of(planes, i, best)]) best = c;
    }
  }
  return map;
}

std::vector<Score> areas_of(const ClassMap& map) {
  std::map<uint32_t, double> counts;
  for (const uint32_t index : map.classes) ++counts[index];
  std::vector<Score> areas;
  for (const auto& [index, count] : counts) {
    areas.push_back({index, count / static_cast<double>(map.classes.size())});
  }
  std::ranges::stable_sort(areas, std::greater(), &Score::value);
  return areas;
}

validation::Picture to_picture(const ClassMap& map, Size size) {
  const auto nearest = [](size_t place, size_t from, size_t to) {
    return (2 * place + 1) * to / (2 * from);
  };
  validation::Picture picture{size.height, size.width, 3};
  picture.pixels.reserve(3 * area_of(size));
  for (int y = 0; y < size.height; ++y) {
    const size_t row = nearest(y, size.height, map.size.height) * map.size.width;
    for (int x = 0; x < size.width; ++x) {
      const Colour colour = colour_of(map.classes[row + nearest(x, size.width, map.size.width)]);
      picture.pixels.insert(picture.pixels.end(), colour.begin(), colour.end());
    }
  }
  return picture;
}

}  // namespace litejet::media
