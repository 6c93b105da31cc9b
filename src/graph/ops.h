// Functions that build graphs. Each checks its operands and infers its result's shape.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace litejet::graph {

// Constants

Tensor constant(Graph& graph, Type type, Shape shape, const std::vector<Scalar>& values);
Tensor scalar(Graph& graph, Type type, Scalar value);
/// A scalar of `other`'s type.
Tensor scalar_like(Tensor other, double value);
Tensor integers(Graph& graph, const std::vector<int64_t>& values, Type type = Type::Int32);
Tensor floats(Graph& graph, const std::vector<float>& values);
Tensor iota(Graph& graph, int64_t count);
/// The tensor as a constant if it depends on no input, or else unchanged.
Tensor folded(Tensor tensor);
/// Its elements, if it depends on no input.
std::optional<std::vector<Scalar>> known_values(Tensor tensor);

// Element-wise. Operands broadcast from the right, and narrow integers widen to Int32.

Tensor map(ScalarOp op, const Tensors& operands);
/// Floats saturate, and integers wrap.
Tensor cast(Tensor tensor, Type type);
Tensor bitcast(Tensor tensor, Type type);

/// A tensor, or a number that takes the type of the other operand.
class Operand {
 public:
  Operand(Tensor tensor) : tensor_(tensor) {}
  Operand(double number) : number_(number) {}
  Tensor beside(const Operand& other) const;

 private:
  std::optional<Tensor> tensor_;
  double number_ = 0;
};

Tensor binary(ScalarOp op, const Operand& a, const Operand& b);
Tensor select(Tensor condition, const Operand& a, const Operand& b);
inline Tensor unary(ScalarOp op, Tensor x) { return map(op, {x}); }
inline Tensor operator+(const Operand& a, const Operand& b) { return binary(ScalarOp::Add, a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return binary(ScalarOp::Sub, a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return binary(ScalarOp::Mul, a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return binary(ScalarOp::Div, a, b); }
inline Tensor operator&(const Operand& a, const Operand& b) { return binary(ScalarOp::And, a, b); }
inline Tensor operator|(const Operand& a, const Operand& b) { return binary(ScalarOp::Or, a, b); }
inline Tensor operator<<(Tensor a, const Operand& b) { return binary(ScalarOp::ShiftLeft, a, b); }
inline Tensor operator>>(Tensor a, const Operand& b) { return binary(ScalarOp::ShiftRight, a, b); }
inline Tensor operator-(Tensor x) { return unary(ScalarOp::Neg, x); }
inline Tensor operator!(Tensor x) { return unary(ScalarOp::Not, x); }
inline Tensor less(const Operand& a, const Operand& b) { return binary(ScalarOp::Less, a, b); }
inline Tensor less_equal(const Operand& a, const Operand& b) {
  return binary(ScalarOp::LessEqual, a, b);
}
inline Tensor equal(const Operand& a, const Operand& b) { return binary(ScalarOp::Equal, a, b); }
/// These three give their first operand if either is NaN.
inline Tensor minimum(const Operand& a, const Operand& b) { return binary(ScalarOp::AtMost, a, b); }
inline Tensor maximum(const Operand& a, const Operand& b) {
  return binary(ScalarOp::AtLeast, a, b);
}
inline Tensor clamp(Tensor x, const Operand& low, const Operand& high) {
  return minimum(maximum(x, low), high);
}

// Movement

using Axes = std::vector<size_t>;

Shape broadcast_shapes(const Shape& a, const Shape& b);
Tensor broadcast(Tensor tensor, const Shape& shape);
/// One size may be -1.
Tensor reshape(Tensor tensor, Shape shape);
/// Inserts an axis of size 1.
Tensor expand(Tensor tensor, size_t axis);
/// A vector, shaped to broadcast along `axis` of a tensor of rank `rank`.
Tensor along(Tensor vector, size_t axis, size_t rank);
Tensor transpose(Tensor tensor, const Axes& order);
Tensor slice(Tensor tensor, size_t axis, int64_t start, int64_t count, int64_t step = 1);
Tensor pad(Tensor tensor, const Shape& before, const Shape& after, Tensor fill);
Tensor pad_axis(Tensor tensor, size_t axis, int64_t before, int64_t after, Tensor fill);
Tensor concat(const Tensors& parts, size_t axis);
/// Replaces `axis` by the axes of `positions` that follow its first `batch_axes`, which it shares
/// with `tensor`. Positions are clamped.
Tensor gather(Tensor tensor, Tensor positions, size_t axis, size_t batch_axes = 0);
/// `tensor` with `part` written over it, from a vector of coordinates. Those are clamped so that it
/// fits. Nothing is written if `condition` is false.
Tensor update(Tensor tensor, Tensor part, Tensor start, std::optional<Tensor> condition = {});

// Sums of many elements

Scalar identity_of(ScalarOp op, Type type);
/// Leaves the reduced axes in place, with size 1.
Tensor reduce(ScalarOp op, Tensor tensor, const Axes& axes);
Tensor mean(Tensor tensor, const Axes& axes);
Tensor pool(Tensor tensor, const Window& window);
Tensor depthwise(Tensor tensor, Tensor weights, const Window& window);
Tensor convolution(Tensor tensor, Tensor weights, const Convolution& convolution);
/// [..., M, K] by [..., N, K] gives [..., M, N]. The leading axes broadcast.
Tensor matmul(Tensor tensor, Tensor weights, int64_t weight_zero = 0);

// Orderings

struct ScanOrder {
  bool is_exclusive = false;  ///< An element's own value is left out of its total
  bool is_reversed = false;
};
/// Running totals. They have the type that `reduce` gives.
Tensor scan(ScalarOp op, Tensor tensor, size_t axis, ScanOrder order = {});

/// The Int32 positions along `axis` that sort `keys`: all, or the first `count`. Equal keys keep
/// their order, the two zeros are equal, and NaN comes last.
Tensor sort_order(Tensor keys, size_t axis, bool is_descending = false,
                  std::optional<int64_t> count = {});

/// `tensor` with each row of `updates` combined into the row, along the first axis, that its
/// position names. Positions out of range are skipped. `op` is Add, Mul, Min, Max, And or Or; with
/// none, the last update of a row overwrites it. Min and Max pass over a NaN among the updates.
Tensor scatter(std::optional<ScalarOp> op, Tensor tensor, Tensor positions, Tensor updates);

/// Each is [lines, count].
struct Picks {
  Tensor exists;
  Tensor boxes;  ///< Their positions. These and the scores are zero where there is no pick
  Tensor scores;
};
/// Of equal scores, the earliest box is picked first.
Picks suppress(Tensor boxes, Tensor scores, Tensor settings, int64_t count, Suppress rule);

}  // namespace litejet::graph
