// Outputs that have rows and columns: images, masks and maps of classes.
#pragma once

#include "media/detections.h"
#include "media/scores.h"
#include "validation/picture.h"

namespace litejet::media {

struct Planes {
  Size size;
  int channels = 1;
  bool is_planar = false;
  bool holds_whole_numbers = false;  ///< Integers that are not quantized
};

/// For a batch of 1, with channels where the model's input has them. One channel needs no axis.
std::optional<Planes> planes_of(const validation::Value& output, bool is_planar);

/// The output has 1, 3 or 4 channels. Without `pixels`, its type's range is black to white.
validation::Picture to_picture(const validation::Value& output, const Planes& planes,
                               const Normalization& pixels);

struct ClassMap {
  Size size;
  std::vector<uint32_t> classes;
};

/// From each pixel's number, or from the best of its channels.
ClassMap to_classes(const validation::Value& output, const Planes& planes);
/// The share of the pixels that each class has, with the largest first.
std::vector<Score> areas_of(const ClassMap& map);
/// In the colours of `colour_of`, and no blends of them.
validation::Picture to_picture(const ClassMap& map, Size size);

}  // namespace litejet::media
