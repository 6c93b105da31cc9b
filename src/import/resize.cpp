// Image resampling. A resize's source positions are tabulated on the host, in the CPU kernels' own
// arithmetic.
#include <cmath>

#include "import/attributes.h"
#include "import/families.h"
#include "import/landmarks.h"
#include "import/lengths.h"
#include "import/quantization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

struct Axis {
  int64_t input;
  int64_t output;
  host::ResizeParams params;

  /// The sizes whose ratio is the step between samples.
  std::pair<int64_t, int64_t> ratio() const {
    const int64_t trim = params.aligns_corners && output > 1 ? 1 : 0;
    return {input - trim, output - trim};
  }
  float step() const {
    return static_cast<float>(ratio().first) / static_cast<float>(ratio().second);
  }
  float offset() const { return params.has_half_pixel_centers ? 0.5F : 0.0F; }

  float source(int64_t i) const { return (static_cast<float>(i) + offset()) * step() - offset(); }

  /// The CPU kernels for int8 and int16 count in 1024ths.
  float fixed_point_source(int64_t i) const {
    const int64_t step = (1024 * ratio().first + ratio().second / 2) / ratio().second;
    const int64_t position = i * step + (params.has_half_pixel_centers ? step / 2 - 512 : 0);
    return static_cast<float>(position) / 1024;
  }
};

OpEntry resize(std::string_view name, Kinds kinds,
               Tensor (*function)(Tensor, const Axis&, const Axis&)) {
  return {name, kinds, [function](Op& op) -> Lowering {
            op.expect_same_type({0});
            op.sets_shape(1);
            return [function, params = op.params<host::ResizeParams>()](Scope& scope) {
              const Tensor x = expect_rank(scope.input(0), 4, "input");
              const Shape size = scope.ints(1);
              require(size.size() == 2 && element_count(size) > 0, "cannot resize to {}",
                      describe(size));
              scope.set(function(x, {x.size(1), size[0], params}, {x.size(2), size[1], params}));
            };
          }};
}

/// The pixels of [N, H, W, C] at rows and columns that broadcast together.
Tensor pixels_at(Tensor x, Tensor rows, Tensor columns, size_t batch_axes = 0) {
  const Tensor pixels = reshape(x, {x.size(0), x.size(1) * x.size(2), x.size(3)});
  return gather(pixels, rows * static_cast<double>(x.size(2)) + columns, 1, batch_axes);
}

Tensor nearest(Tensor x, const Axis& rows, const Axis& columns) {
  bool only_repeats = true;
  const auto sources = [&](const Axis& axis) {
    std::vector<int64_t> table;
    for (int64_t i = 0; i < axis.output; ++i) {
      const float position = (static_cast<float>(i) + axis.offset()) * axis.step();
      table.push_back(std::min(
          static_cast<int64_t>(axis.params.aligns_corners ? std::round(position) : position),
          axis.input - 1));
      only_repeats = only_repeats && axis.output % axis.input == 0 &&
                     table.back() == i / (axis.output / axis.input);
    }
    return integers(x.graph(), table);
  };
  require(x.size(1) > 0 && x.size(2) > 0, "cannot resize an empty image");
  const Tensor source_rows = sources(rows);
  const Tensor source_columns = sources(columns);
  if (!only_repeats) return pixels_at(x, expand(source_rows, 1), source_columns);
  // A view, which the next kernel reads through at no cost.
  const Shape repeated{x.size(0),
                       rows.input,
                       rows.output / rows.input,
                       columns.input,
                       columns.output / columns.input,
                       x.size(3)};
  return reshape(broadcast(expand(expand(x, 3), 2), repeated),
                 {x.size(0), rows.output, columns.output, x.size(3)});
}

/// The two neighbours of some positions along one axis, and the share of the second.
struct Neighbours {
  Tensor first;
  Tensor second;
  Tensor share;
};

Neighbours neighbours(Tensor positions) {
  const Tensor floor = unary(ScalarOp::Floor, positions);
  const Tensor first = cast(floor, Type::Int32);
  return {first, first + 1, expand(positions - floor, positions.rank())};
}

/// For positions that lie on an axis of `size` pixels. The last pixel is both its own neighbours.
Neighbours neighbours_within(Tensor positions, int64_t size) {
  Neighbours pair = neighbours(positions);
  pair.second = minimum(pair.second, static_cast<double>(size - 1));
  return pair;
}

Tensor interpolate(const Neighbours& rows, const Neighbours& columns,
                   const std::function<Tensor(Tensor, Tensor)>& pixel) {
  const auto mix = [](Tensor a, Tensor b, Tensor share) { return a * (1 - share) + b * share; };
  const auto line = [&](Tensor row) {
    return mix(pixel(row, columns.first), pixel(row, columns.second), columns.share);
  };
  return mix(line(rows.first), line(rows.second), rows.share);
}

Tensor bilinear(Tensor x, const Axis& rows, const Axis& columns) {
  require(x.size(1) > 0 && x.size(2) > 0, "cannot resize an empty image");
  const auto sources = [&](const Axis& axis, size_t place) {
    const auto last = static_cast<float>(axis.input - 1);
    std::vector<float> table;
    for (int64_t i = 0; i < axis.output; ++i) {
      table.push_back(std::clamp(
          x.is_float() || x.type() == Type::UInt8 ? axis.source(i) : axis.fixed_point_source(i),
          0.0F, last));
    }
    return neighbours_within(along(floats(x.graph(), table), place, 2), axis.input);
  };
  const Tensor mixed = interpolate(
      sources(rows, 0), sources(columns, 1),
      [&](Tensor row, Tensor column) { return cast(pixels_at(x, row, column), Type::Float32); });
  return x.is_float() ? mixed : round_to_int(mixed);
}

/// Bilinear samples at given (x, y) positions, with zeros outside the image.
Lowering import_resampler(Op& op) {
  op.expect_same_type({0, 1});
  return [](Scope& scope) {
    const Tensor image = expect_rank(scope.input(0), 4, "image");
    const Tensor warp = expect_rank(scope.input(1), 4, "warp");
    const auto coordinate = [&](int64_t channel, size_t axis) {
      const Tensor positions =
          reshape(slice(warp, 3, channel, 1), {warp.size(0), warp.size(1), warp.size(2)});
      return neighbours(clamp(positions, -2, static_cast<double>(image.size(axis) + 1)));
    };
    const auto is_inside = [&](Tensor at, size_t axis) {
      return less_equal(0, at) & less(at, static_cast<double>(image.size(axis)));
    };
    scope.set(interpolate(coordinate(1, 1), coordinate(0, 2), [&](Tensor row, Tensor column) {
      return select(expand(is_inside(row, 1) & is_inside(column, 2), 3),
                    pixels_at(image, row, column, 1), 0);
    }));
  };
}

/// A crop, by a matrix that maps its pixels' centres into the image. What falls outside the centres
/// of the image's pixels is zero.
Lowering import_crop(Op& op) {
  op.expect_same_type({0, 1});
  const Attributes attributes(op, {"output_height", "output_width"});
  const Shape size{attributes.integer("output_height", 1), attributes.integer("output_width", 1)};
  return [size](Scope& scope) {
    const Tensor image = expect_rank(scope.input(0), 4, "image");
    const auto centres = [&](size_t axis) {
      return along(cast(iota(scope.graph(), size[axis - 1]), Type::Float32) + 0.5, axis, 3);
    };
    const auto [x, y] = transform_points(scope.input(1), centres(2), centres(1));
    const auto sources = [&](Tensor centre, size_t axis) {
      const Tensor position = centre - 0.5;
      const Tensor nearest = clamp(position, 0, static_cast<double>(image.size(axis) - 1));
      const Neighbours pair = neighbours_within(nearest, image.size(axis));
      return std::pair(pair, equal(position, nearest));
    };
    const auto [rows, has_row] = sources(y, 1);
    const auto [columns, has_column] = sources(x, 2);
    const Tensor mixed = interpolate(
        rows, columns, [&](Tensor row, Tensor column) { return pixels_at(image, row, column, 1); });
    scope.set(select(expand(has_row & has_column, 3), mixed, 0));
  };
}

}  // namespace

OpFamily resize_ops() {
  return {"Resampling",
          false,
          {
              over_leading_axes(3, resize("RESIZE_BILINEAR", kReal, bilinear)),
              over_leading_axes(3, resize("RESIZE_NEAREST_NEIGHBOR", kNumber, nearest)),
              {"Resampler", kFloat, import_resampler, "MediaPipe's custom op"},
              {"TransformTensorBilinear", kFloat, import_crop, "MediaPipe's custom op, version 2"},
          }};
}

}  // namespace litejet::import
