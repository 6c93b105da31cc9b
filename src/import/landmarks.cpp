// MediaPipe's ops for models that crop a region around landmarks, and refine them there. These are
// version 2. Version 1 has other attributes, and is declined for them.
#include "import/landmarks.h"

#include "import/attributes.h"
#include "import/families.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

/// [batch, landmarks, coordinates]
Tensor expect_landmarks(Tensor tensor) {
  const int64_t coordinates = expect_rank(tensor, 3, "landmarks").size(2);
  require(coordinates == 2 || coordinates == 3, "its landmarks have {} coordinates", coordinates);
  return tensor;
}

/// The matrix from a crop's pixels to the landmarks' plane. The crop is turned along the line
/// through two landmarks, and is a multiple of the box that then holds a subset of them.
Lowering import_crop_matrix(Op& op) {
  op.expect_same_type({0});
  const Attributes attributes(
      op, {"subset_idxs", "left_rotation_idx", "right_rotation_idx", "target_rotation_radians",
           "output_width", "output_height", "scale_x", "scale_y"});
  const std::vector<int64_t> subset = attributes.integers("subset_idxs", 0);
  const int64_t left = attributes.integer("left_rotation_idx", 0);
  const int64_t right = attributes.integer("right_rotation_idx", 0);
  const double target = attributes.find("target_rotation_radians").value_or(0);
  const std::vector pixels{static_cast<float>(attributes.integer("output_width", 1)),
                           static_cast<float>(attributes.integer("output_height", 1))};
  const std::vector scales{static_cast<float>(attributes.get("scale_x")),
                           static_cast<float>(attributes.get("scale_y"))};
  return [=](Scope& scope) {
    graph::Graph& graph = scope.graph();
    const Tensor landmarks = expect_landmarks(scope.input(0));
    const int64_t last = std::max({left, right, std::ranges::max(subset)});
    require(last < landmarks.size(1), "it names landmark {} of {}", last, landmarks.size(1));
    const Tensor line = slice(landmarks, 1, right, 1) - slice(landmarks, 1, left, 1);
    const Tensor angle =
        binary(ScalarOp::Atan2, slice(line, 2, 1, 1), slice(line, 2, 0, 1)) - target;
    const Tensor cosine = unary(ScalarOp::Cos, angle);
    const Tensor sine = unary(ScalarOp::Sin, angle);
    // Its columns are the crop's axes.
    const Tensor turn =
        graph::concat({graph::concat({cosine, -sine}, 2), graph::concat({sine, cosine}, 2)}, 1);

    const Tensor points = gather(landmarks, integers(graph, subset), 1);
    const Tensor turned = slice(points, 2, 0, 1) * slice(turn, 1, 0, 1) +
                          slice(points, 2, 1, 1) * slice(turn, 1, 1, 1);
    const Tensor low = reduce(ScalarOp::Min, turned, {1});
    const Tensor high = reduce(ScalarOp::Max, turned, {1});
    const Tensor size = (high - low) * floats(graph, scales);
    const Tensor corner = turn * (low + high - size) / 2;

    const Tensor zero = scalar_like(landmarks, 0);
    const Tensor rows = graph::concat({pad_axis(turn * size / floats(graph, pixels), 2, 0, 1, zero),
                                       slice(corner, 2, 0, 1) + slice(corner, 2, 1, 1)},
                                      2);
    const Tensor rest = reshape(floats(graph, {0, 0, 1, 0, 0, 0, 0, 1}), {1, 2, 4});
    scope.set(graph::concat({rows, broadcast(rest, rows.shape())}, 1));
  };
}

/// A third coordinate stays as it is.
Lowering import_transform(Op& op) {
  op.expect_same_type({0, 1});
  const Attributes none(op, {});
  return [](Scope& scope) {
    const Tensor landmarks = expect_landmarks(scope.input(0));
    const auto [x, y] =
        transform_points(scope.input(1), slice(landmarks, 2, 0, 1), slice(landmarks, 2, 1, 1));
    Tensors coordinates{x, y};
    if (landmarks.size(2) == 3) coordinates.push_back(slice(landmarks, 2, 2, 1));
    scope.set(concat(coordinates, 2));
  };
}

}  // namespace

std::pair<Tensor, Tensor> transform_points(Tensor matrices, Tensor x, Tensor y) {
  require(expect_rank(matrices, 3, "matrix").size(1) == 4 && matrices.size(2) == 4,
          "its matrix has the shape {}, and is not 4 by 4", describe(matrices.shape()));
  const auto coordinate = [&](int64_t row) {
    const auto entry = [&](int64_t column) {
      return along(reshape(slice(slice(matrices, 1, row, 1), 2, column, 1), {-1}), 0, x.rank());
    };
    return entry(0) * x + entry(1) * y + entry(3);
  };
  return {coordinate(0), coordinate(1)};
}

OpFamily landmark_ops() {
  constexpr std::string_view kNote = "MediaPipe's custom op, version 2";
  return {"Landmarks",
          false,
          {
              {"Landmarks2TransformMatrix", kFloat, import_crop_matrix, kNote},
              {"TransformLandmarks", kFloat, import_transform, kNote},
          }};
}

}  // namespace litejet::import
