#pragma once

#include "media/meanings.h"

namespace litejet::media {

struct Size {
  int height = 0;
  int width = 0;
};

struct Detection {
  size_t class_index = 0;
  double score = 0;
  /// From 0 to 1, across the picture.
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

/// Those that score at least `threshold`, with the best first. `input` is the size that boxes in
/// pixels refer to.
std::vector<Detection> read_detections(const Detector& detector, const validation::Sample& outputs,
                                       double threshold, Size input);

}  // namespace litejet::media
