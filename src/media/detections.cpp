#include "media/detections.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "media/scores.h"

namespace litejet::media {
namespace {

/// Left, top, right and bottom.
std::array<double, 4> edges_of(const double* row, const BoxFormat& format) {
  const auto [x, y, third, fourth] = format.order;
  if (format.kind == BoxFormat::Kind::Edges) return {row[x], row[y], row[third], row[fourth]};
  const double before = format.kind == BoxFormat::Kind::Centre ? 0.5 : 0;
  const double left = row[x] - before * row[third];
  const double top = row[y] - before * row[fourth];
  return {left, top, left + row[third], top + row[fourth]};
}

}  // namespace

std::vector<Detection> read_detections(const Detector& detector, const validation::Sample& outputs,
                                       double threshold, Size input) {
  const std::vector<double> boxes = real_numbers(outputs[detector.boxes]);
  const std::vector<double> classes = real_numbers(outputs[detector.classes]);
  std::vector<double> scores = real_numbers(outputs[detector.scores]);
  require(classes.size() == scores.size() && boxes.size() == 4 * scores.size(),
          "the detector gives {} classes, {} scores and {} coordinates, which do not go together",
          classes.size(), scores.size(), boxes.size());
  // What lies beyond the count is not written.
  if (detector.count) {
    const std::vector<double> count = real_numbers(outputs[*detector.count]);
    if (count.size() == 1 && count[0] >= 0 && count[0] < static_cast<double>(scores.size())) {
      scores.resize(static_cast<size_t>(count[0]));
    }
  }
  const double width = detector.format.in_pixels ? input.width : 1;
  const double height = detector.format.in_pixels ? input.height : 1;
  const auto inside = [](double share) { return std::fmin(std::fmax(share, 0), 1); };
  std::vector<Detection> detections;
  for (const auto [i, score] : best_scores(scores, scores.size())) {
    if (score < threshold) break;
    const double class_index = std::round(classes[i]);
    require(class_index >= 0 && class_index <= INT32_MAX, "the detector gives the class {}",
            classes[i]);
    const auto [left, top, right, bottom] = edges_of(&boxes[4 * i], detector.format);
    detections.push_back({static_cast<size_t>(class_index), score, inside(left / width),
                          inside(top / height), inside(right / width), inside(bottom / height)});
  }
  return detections;
}

}  // namespace litejet::media
