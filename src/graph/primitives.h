// The few operations that every model is expressed in.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "graph/types.h"

namespace litejet::graph {

class Graph;

struct Input {
  size_t index = 0;
};

struct Constant {
  SharedBytes data;
};

/// 0, 1, 2 and so on, as Int32.
struct Iota {};

/// Element by element, on inputs of the output's shape.
struct Map {
  ScalarOp op;
  bool bounds_keys = false;  ///< A Select that `KeyBounder` has made
};

struct Cast {
  bool keeps_bits = false;   ///< Between Int32 and Float32 only
  bool is_rough = false;     ///< To steps so coarse that 16-bit floats resolve them
  bool only_orders = false;  ///< The result is compared, and nothing else
};

struct Reshape {
  bool is_copy = false;  ///< It is stored, as a product takes it: floats in 16 bits
};

/// Transposes, slices, reversals and broadcasts.
struct Strided {
  /// One axis of the input is read at `start` + `step` * the output's coordinate `from`.
  struct Axis {
    size_t from = 0;
    int64_t start = 0;
    int64_t step = 1;  ///< Zero where the coordinate is fixed
    bool operator==(const Axis&) const = default;
  };
  std::vector<Axis> axes;
};

/// Inputs: the tensor, and a scalar to surround it with.
struct Pad {
  std::vector<int64_t> before;
};

struct Concat {
  size_t axis = 0;
};

/// [batch, outer, n, inner] at the positions [batch, m] gives [batch, outer, m, inner].
/// Positions are clamped to the axis.
struct Gather {};

/// Inputs: a tensor, a part of the same rank to write over it, and the row-major position where
/// that starts, or -1 for nowhere. The result takes the tensor's memory, so the work is the part's
/// size.
struct Update {
  /// Add, Min or Max, for a matrix of Int32. Each row of the part is then combined with the row
  /// that its own position names, if there is one.
  std::optional<ScalarOp> op;
};

/// [outer, n, inner] to [outer, 1, inner].
struct Reduce {
  ScalarOp op;
};

/// Running totals along n of [outer, n, inner], which start anew in each piece.
struct Scan {
  ScalarOp op;
  bool is_reversed = false;
  int64_t piece = 0;
};

/// Sorts each piece of [lines, n] Int64, and keeps its least elements. The last piece may be short.
struct Sort {
  int64_t piece = 0;
  int64_t kept = 0;
  bool merges = false;  ///< The halves of a piece are sorted already
};

/// Combines the rows [m, inner] that have the same of m positions, into [rows, inner].
struct Scatter {
  ScalarOp op;
  Scalar identity;
  /// Unless this is zero, the positions are sorted, each as the high word beside its row's number.
  /// A third input then holds the total of the rows of each block of that many.
  int64_t block = 0;
};

/// Greedy suppression of boxes [n, 4], for each line of scores [lines, n]. The third input holds
/// the overlap that removes a box, the score that a box must exceed, and the decay. The result is
/// [lines, picks + n]: each pick's score in the high word and its box in the low one, or -1 for
/// none; and then room for the kernel's own use.
struct Suppress {
  bool is_soft = false;     ///< Scores shrink by exp(decay * overlap^2)
  bool picks_once = false;  ///< Otherwise a pick is removed only by its overlap with itself
};

/// How a window moves along one axis.
struct Sliding {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;   ///< Padding
  int64_t outputs = 1;  ///< Which decides the padding after
};

/// Pools [N, H, W, C]. With weights [rows, columns, C * multiplier], a depthwise convolution.
struct Window {
  Sliding rows;
  Sliding columns;
  ScalarOp op = ScalarOp::Add;
  Scalar fill;  ///< What lies outside the input
};

/// Sums of x * (w - `weight_zero`), for x [N, H, W, C] and w [outputs, rows, columns, C / groups].
/// Floats give Float32, and may have integer weights. Bytes give Int32, and have Int8 weights.
struct Convolution {
  Sliding rows;
  Sliding columns;
  Scalar fill;
  int64_t weight_zero = 0;
};

/// Like Convolution, for x [batch, M, K] and w [batch, N, K].
struct MatMul {
  int64_t weight_zero = 0;
};

/// Runs a graph again and again. Its first inputs are carried: each step replaces them by the
/// body's outputs. The body reads the other inputs as they are.
struct Loop {
  std::shared_ptr<const Graph> body;
  int64_t steps = 1;
  bool is_conditional = false;  ///< It ends sooner if its first input, a boolean, is false
};

/// One of the carried values of the Loop that is its input, after the last step. Without an input,
/// it stands for the value in a step that is being built.
struct Carried {
  size_t index = 0;
};

using Primitive =
    std::variant<Input, Constant, Iota, Map, Cast, Reshape, Strided, Pad, Concat, Gather, Update,
                 Reduce, Scan, Sort, Scatter, Suppress, Window, Convolution, MatMul, Loop, Carried>;

}  // namespace litejet::graph
