// Non-maximum suppression, alone and as the end of an SSD.
#include <cmath>

#include "import/attributes.h"
#include "import/families.h"
#include "import/lengths.h"
#include "import/quantization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

Tensor count_of(Tensor exists) {
  return reduce(ScalarOp::Add, cast(reshape(exists, {exists.size()}), Type::Int32), {0});
}

/// With a sixth input, the width of the Gaussian by which scores decay, it gives the scores too.
Lowering import_suppression(Op& op, bool has_width) {
  for (const size_t i : {1U, 3U, 4U}) op.expect(i, kFloat);
  if (has_width) op.expect(5, kFloat);
  op.sets_shape(2);
  require(op.output(0).is(kInteger) && op.output(has_width ? 2 : 1).is(kInteger) &&
              (!has_width || op.output(1).is(kFloat)),
          "its outputs have the wrong types");
  return [has_width](Scope& scope) {
    const Sizes asked = scope.sizes(2);
    require(asked.size() == 1, "it needs one count");
    scope.check_order({{0, asked[0]}}, "it is asked for a negative number of boxes");
    const int64_t count = capacity_for(asked)[0];
    const Padded boxes = expect_rank(scope.padded(0), 2, "boxes");
    const Padded scores = expect_rank(scope.padded(1), 1, "scores");
    common_length(scope, boxes.length(0), scores.length(0));
    common_length(scope, boxes.length(1), 4);
    const auto setting = [&](size_t i) { return reshape(scope.input(i), {1}); };
    const Tensor width = has_width ? setting(5) : floats(scope.graph(), {0});
    scope.check(!less(width, 0), "the width of its soft suppression is negative");
    const auto known = known_values(width);
    const graph::Picks picks = suppress(
        fit(boxes, {scores.size(), 4}), expand(masked(scores, {0}, Scalar::of_float(-INFINITY)), 0),
        graph::concat({setting(3), setting(4), select(less(0, width), -0.5 / width, 0)}, 0), count,
        {.is_soft = !known || known->front().number() > 0});
    scope.set({reshape(picks.boxes, {count}), asked}, 0);
    if (has_width) scope.set({reshape(picks.scores, {count}), asked}, 1);
    scope.set(reshape(count_of(masked({reshape(picks.exists, {count}), asked}, {0}, Scalar())), {}),
              has_width ? 2 : 1);
  };
}

struct Detector {
  explicit Detector(const Attributes& attributes)
      : classes(attributes.integer("num_classes", 1)),
        detections(attributes.integer("max_detections", 0)),
        classes_per_detection(attributes.integer("max_classes_per_detection", 1)),
        is_regular(attributes.find("use_regular_nms").value_or(0) != 0),
        most_overlap(static_cast<float>(attributes.get("nms_iou_threshold"))),
        least_score(static_cast<float>(attributes.get("nms_score_threshold"))) {
    if (is_regular && attributes.find("detections_per_class"))
      detections_per_class = attributes.integer("detections_per_class", 1);
    for (const char* name : {"y_scale", "x_scale", "h_scale", "w_scale"})
      scales.push_back(static_cast<float>(attributes.get(name)));
    require(most_overlap > 0 && most_overlap <= 1, "its overlap threshold {} is not in (0, 1]",
            most_overlap);
  }

  /// Here a box that just meets either threshold stays.
  graph::Picks pick(Tensor boxes, Tensor scores, int64_t count) const {
    const std::vector settings{std::nextafter(most_overlap, INFINITY),
                               std::nextafter(least_score, -INFINITY), 0.0F};
    return suppress(boxes, scores, floats(boxes.graph(), settings), count, {.picks_once = true});
  }

  int64_t classes;
  int64_t detections;
  int64_t classes_per_detection;
  int64_t detections_per_class = 100;
  bool is_regular;
  float most_overlap;
  float least_score;
  std::vector<float> scales;
};

/// Each is [detections, classes of each], or broadcasts to that.
struct Detections {
  Tensor exists;
  Tensor boxes;  ///< Their positions
  Tensor classes;
  Tensor scores;
};

/// From offsets to anchors, both as a centre and a size, to corners. Keypoints may follow an
/// offset.
Tensor decode_boxes(const Scope& scope, const Detector& detector) {
  const Tensor given = expect_rank(scope.real(0), 3, "boxes");
  const Tensor anchors = expect_rank(scope.real(2), 2, "anchors");
  const int64_t count = given.size(1);
  require(
      given.size(0) == 1 && given.size(2) >= 4 && anchors.size(0) >= count && anchors.size(1) == 4,
      "boxes of shape {} do not fit anchors of shape {}", describe(given.shape()),
      describe(anchors.shape()));
  const auto pair = [&](Tensor rows, int64_t first) {
    return expand(slice(slice(rows, 0, 0, count), 1, first, 2), 1);
  };
  const auto offset = [&](int64_t first) {
    return pair(reshape(given, {count, given.size(2)}), first) /
           slice(floats(scope.graph(), detector.scales), 0, first, 2);
  };
  const Tensor sizes = pair(anchors, 2);
  scope.check(!less(sizes, 0), "an anchor has a negative size");
  const Tensor sides = along(floats(scope.graph(), {-0.5, 0.5}), 1, 3);
  return reshape(
      offset(0) * sizes + pair(anchors, 0) + unary(ScalarOp::Exp, offset(2)) * sizes * sides,
      {count, 4});
}

/// Boxes compete by their best class. `stored` is [boxes, classes], and `real` gives its values.
Detections detect_fast(const Detector& detector, Tensor boxes, Tensor stored, const auto& real) {
  const Tensor best = real(reshape(reduce(ScalarOp::Max, stored, {1}), {1, stored.size(0)}));
  const graph::Picks picks = detector.pick(boxes, best, detector.detections);
  const Tensor rows = gather(stored, reshape(picks.boxes, {detector.detections}), 0);
  const int64_t count = std::min(detector.classes_per_detection, detector.classes);
  const Tensor classes = sort_order(rows, 1, true, count);
  const auto column = [&](Tensor row) { return reshape(row, {detector.detections, 1}); };
  return {column(picks.exists), column(picks.boxes), classes,
          count == 1 ? column(picks.scores) : real(gather(rows, classes, 1, 1))};
}

/// Each class is suppressed by itself, and the best of all are kept.
Detections detect_by_class(const Detector& detector, Tensor boxes, Tensor scores) {
  const int64_t each = std::min(detector.detections_per_class, detector.detections);
  require(each > 0, "it is asked for no detections");
  const graph::Picks picks = detector.pick(boxes, transpose(scores, {1, 0}), each);
  const Tensor order = expand(sort_order(reshape(select(picks.exists, picks.scores, NAN), {-1}), 0,
                                         true, std::min(detector.detections, picks.scores.size())),
                              1);
  const auto in_order = [&](Tensor all) { return gather(reshape(all, {-1}), order, 0); };
  return {in_order(picks.exists), in_order(picks.boxes), order / static_cast<double>(each),
          in_order(picks.scores)};
}

/// The places that no detection takes hold zeros.
void set_detections(const Scope& scope, const Detector& detector, Tensor boxes,
                    const Detections& found) {
  const auto padded = [&](Tensor values) {
    const Shape shape{found.classes.size(0), found.classes.size(1), values.size(2)};
    const Tensor zero = scalar_like(values, 0);
    values = broadcast(select(expand(found.exists, 2), values, zero), shape);
    if (!detector.is_regular)
      values = pad_axis(values, 1, 0, detector.classes_per_detection - shape[1], zero);
    const int64_t taken = values.size(0) * values.size(1);
    return pad_axis(reshape(values, {1, taken, shape[2]}), 1, 0,
                    detector.detections * detector.classes_per_detection - taken, zero);
  };
  scope.set(padded(gather(boxes, found.boxes, 0)), 0);
  scope.set(reshape(padded(expand(found.classes, 2)), {1, -1}), 1);
  scope.set(reshape(padded(expand(found.scores, 2)), {1, -1}), 2);
  scope.set(count_of(found.exists), 3);
}

Lowering import_detection(Op& op) {
  for (size_t i = 0; i < 3; ++i) {
    op.expect(i, kFloat | kQuantized8);
    require(op.input(i).quantization.scales.size() <= 1, "input {} has more than one scale", i);
  }
  for (size_t i = 0; i < 4; ++i) require(op.output(i).is(kFloat), "output {} is not float", i);
  const Detector detector(
      Attributes(op, {"max_detections", "max_classes_per_detection", "detections_per_class",
                      "use_regular_nms", "nms_score_threshold", "nms_iou_threshold", "num_classes",
                      "y_scale", "x_scale", "h_scale", "w_scale"}));
  return [detector](Scope& scope) {
    const Tensor boxes = decode_boxes(scope, detector);
    const Tensor given = expect_rank(scope.input(1), 3, "scores");
    const int64_t background = given.size(2) - detector.classes;
    require(given.size(0) == 1 && given.size(1) == boxes.size(0) &&
                (background == 0 || background == 1),
            "scores of shape {} do not fit {} boxes and {} classes", describe(given.shape()),
            boxes.size(0), detector.classes);
    const Tensor stored =
        slice(reshape(given, {given.size(1), given.size(2)}), 1, background, detector.classes);
    const auto real = [&](Tensor scores) {
      return scores.is_float() ? scores : dequantize(scores, scope.op().input(1).quantization);
    };
    set_detections(scope, detector, boxes,
                   detector.is_regular ? detect_by_class(detector, boxes, real(stored))
                                       : detect_fast(detector, boxes, stored, real));
  };
}

}  // namespace

OpFamily detection_ops() {
  return {
      "Detection",
      false,
      {
          {"NON_MAX_SUPPRESSION_V4", kFloat, [](Op& op) { return import_suppression(op, false); }},
          {"NON_MAX_SUPPRESSION_V5", kFloat, [](Op& op) { return import_suppression(op, true); }},
          {"TFLite_Detection_PostProcess", kFloat | kQuantized8, import_detection,
           "Fast and regular. Places that no detection takes hold zeros"},
      }};
}

}  // namespace litejet::import
