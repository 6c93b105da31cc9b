// Tensors whose sizes are known only at run time. Each is planned at a capacity.
#pragma once

#include <functional>

#include "graph/ops.h"
#include "graph/size.h"

namespace litejet::graph {

/// Its shape is its capacity. The first `length(axis)` elements of each axis are live, and the rest
/// hold anything, NaN included.
class Padded : public Tensor {
 public:
  /// Where a slice of one axis came from.
  struct Piece {
    Tensor whole;
    Sizes lengths;  ///< Of the whole
    size_t axis = 0;
    Size start;
  };

  Padded() = default;
  Padded(Tensor tensor) : Tensor(tensor) {}
  /// Drops the capacity that the lengths cannot reach.
  Padded(Tensor tensor, Sizes lengths);

  bool is_full() const { return lengths_.empty(); }
  bool is_full(size_t axis) const { return is_full() || lengths_.at(axis).known(); }
  Size length(size_t axis) const { return is_full() ? size(axis) : lengths_.at(axis); }
  Sizes lengths() const;

  std::optional<Piece> piece;
  /// Past its length, this axis holds zeros.
  std::optional<size_t> zeroed_axis;

 private:
  Sizes lengths_;  ///< Empty if all are known
};

/// Cuts or pads the end of each axis.
Tensor fit(Tensor tensor, const Shape& shape);
/// The capacity for sizes. Throws if one has no modest bound.
Shape capacity_for(const Sizes& sizes);

/// Whether an element is live along `axes`, shaped to broadcast. Nothing if all are.
std::optional<Tensor> live_elements(const Padded& x, const Axes& axes);
Axes all_axes(size_t rank);
/// With `fill` past the lengths of `axes`.
Padded masked(const Padded& x, const Axes& axes, Tensor fill);
Padded masked(const Padded& x, const Axes& axes, Scalar fill);
/// Leaves the reduced axes in place, with size 1.
Tensor live_reduce(ScalarOp op, const Padded& x, const Axes& axes);

// The caller checks that the sizes fit.

Padded live_slice(const Padded& x, size_t axis, const Size& start, const Size& count,
                  int64_t step = 1);
/// The first part gives the lengths of the other axes.
Padded live_concat(const std::vector<Padded>& parts, size_t axis);
Padded live_pad(Padded x, const Sizes& before, const Sizes& after, Tensor fill);
Padded live_transpose(const Padded& x, const Axes& order);
/// Whether two lengths may be taken for equal.
using Agreement = std::function<bool(const Size&, const Size&)>;
/// Elements move only if their places within the capacity change.
Padded live_reshape(const Padded& x, const Sizes& sizes, const Agreement& agree = std::equal_to());
/// Inserts an axis of size 1.
Padded live_expand(const Padded& x, size_t axis);

}  // namespace litejet::graph
