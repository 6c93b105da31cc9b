#include <algorithm>
#include <functional>
#include <utility>

#include "base/error.h"
#include "graph/ops.h"

namespace litejet::graph {
namespace {

Type sum_type(Tensor tensor) { return full_type(scalar_type(tensor.type())); }

Tensor zeros(Tensor like, const Shape& shape) {
  return broadcast(scalar(like.graph(), sum_type(like), {}), shape);
}

void require_images(Tensor tensor, const Sliding& rows, const Sliding& columns) {
  require(tensor.rank() == 4, "the input has the shape {}, not four axes",
          describe(tensor.shape()));
  for (const Sliding& axis : {rows, columns}) {
    require(axis.size > 0 && axis.stride > 0 && axis.dilation > 0,
            "a window's size, stride and dilation must be positive, not {}, {} and {}", axis.size,
            axis.stride, axis.dilation);
  }
}

bool is_pointwise(const Sliding& axis, int64_t size) {
  return axis.size == 1 && axis.stride == 1 && axis.before == 0 && axis.outputs == size;
}

bool covers_once(const Sliding& axis, int64_t size) {
  return axis.size == size && axis.dilation == 1 && axis.before == 0 && axis.outputs == 1;
}

}  // namespace

Scalar identity_of(ScalarOp op, Type type) {
  switch (op) {
    case ScalarOp::Min: return highest(type);
    case ScalarOp::Max: return lowest(type);
    case ScalarOp::Mul:
    case ScalarOp::And: return Scalar::of(scalar_type(type), 1);
    default: return Scalar::of(scalar_type(type), 0);
  }
}

Tensor reduce(ScalarOp op, Tensor tensor, const Axes& axes) {
  const Type type = op == ScalarOp::Add || op == ScalarOp::Mul ? sum_type(tensor) : tensor.type();
  Shape shape = tensor.shape();
  int64_t length = 1;
  for (const size_t axis : axes) length *= std::exchange(shape.at(axis), 1);
  if (length == 0) return broadcast(scalar(tensor.graph(), type, identity_of(op, type)), shape);
  if (length == 1) return cast(tensor, type);

  // Kept axes that lie between reduced ones move in front of them all.
  const auto is_reduced = [&](size_t axis) { return shape[axis] != tensor.size(axis); };
  size_t end = tensor.rank();
  while (!is_reduced(end - 1)) --end;
  Axes order(tensor.rank());
  for (size_t axis = 0; axis < order.size(); ++axis) order[axis] = axis;
  std::stable_partition(order.begin(), order.begin() + static_cast<ptrdiff_t>(end),
                        std::not_fn(is_reduced));

  const int64_t outer = element_count(std::span(shape).first(end));
  const int64_t inner = element_count(std::span(shape).subspan(end));
  const Tensor lines = reshape(transpose(tensor, order), {outer, length, inner});
  return reshape(tensor.graph().add(Reduce{op}, {lines}, type, {outer, 1, inner}), shape);
}

Tensor mean(Tensor tensor, const Axes& axes) {
  const Tensor sum = reduce(ScalarOp::Add, tensor, axes);
  const double count = static_cast<double>(tensor.size()) / static_cast<double>(sum.size());
  return sum / count;
}

Tensor pool(Tensor tensor, const Window& window) {
  require_images(tensor, window.rows, window.columns);
  if (covers_once(window.rows, tensor.size(1)) && covers_once(window.columns, tensor.size(2))) {
    return reduce(window.op, tensor, {1, 2});
  }
  constexpr int64_t kMaxJointTaps = 49;
  if (std::min(window.rows.size, window.columns.size) > 1 &&
      window.rows.size * window.columns.size > kMaxJointTaps) {
    // One axis at a time, a large window is less work and has more threads to share it.
    const Tensor strips =
        pool(tensor, {window.rows, {.outputs = tensor.size(2)}, window.op, window.fill});
    return pool(strips, {{.outputs = strips.size(1)}, window.columns, window.op, window.fill});
  }
  const Type type = window.op == ScalarOp::Add ? sum_type(tensor) : tensor.type();
  return tensor.graph().add(
      window, {tensor}, type,
      {tensor.size(0), window.rows.outputs, window.columns.outputs, tensor.size(3)});
}

Tensor depthwise(Tensor tensor, Tensor weights, const Window& window) {
  require_images(tensor, window.rows, window.columns);
  if (tensor.size(3) == 0 || weights.size(2) % tensor.size(3) != 0) {
    fail("a depthwise filter of {} channels does not fit an input of {}", weights.size(2),
         tensor.size(3));
  }
  return tensor.graph().add(
      window, {tensor, weights}, sum_type(tensor),
      {tensor.size(0), window.rows.outputs, window.columns.outputs, weights.size(2)});
}

Tensor convolution(Tensor tensor, Tensor weights, const Convolution& convolution) {
  require_images(tensor, convolution.rows, convolution.columns);
  const int64_t channels = tensor.size(3);
  if (weights.size() == 0 || channels == 0 || channels % weights.size(3) != 0 ||
      weights.size(0) % (channels / weights.size(3)) != 0) {
    fail("the filter {} does not fit the input {}", describe(weights.shape()),
         describe(tensor.shape()));
  }
  const Shape shape{tensor.size(0), convolution.rows.outputs, convolution.columns.outputs,
                    weights.size(0)};
  if (tensor.size() == 0) return zeros(tensor, shape);
  if (channels == weights.size(3) && is_pointwise(convolution.rows, tensor.size(1)) &&
      is_pointwise(convolution.columns, tensor.size(2))) {
    return matmul(tensor, reshape(weights, {weights.size(0), channels}), convolution.weight_zero);
  }
  return tensor.graph().add(convolution, {tensor, weights}, sum_type(tensor), shape);
}

Tensor matmul(Tensor tensor, Tensor weights, int64_t weight_zero) {
  if (tensor.rank() < 2 || weights.rank() < 2 || tensor.shape().back() != weights.shape().back()) {
    fail("rows of {} cannot be multiplied by rows of {}", describe(tensor.shape()),
         describe(weights.shape()));
  }
  const auto leading = [](Tensor matrices) {
    return Shape(matrices.shape().begin(), matrices.shape().end() - 2);
  };
  const Shape batch = broadcast_shapes(leading(tensor), leading(weights));
  const auto batched = [&](int64_t rows, int64_t columns) {
    Shape shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const int64_t rows = tensor.size(tensor.rank() - 2);
  const int64_t columns = weights.size(weights.rank() - 2);
  const int64_t depth = tensor.shape().back();
  if (tensor.size() == 0 || weights.size() == 0) return zeros(tensor, batched(rows, columns));

  // Matrices that share their weights are one taller matrix.
  const int64_t count = element_count(leading(weights)) == 1 ? 1 : element_count(batch);
  if (count > 1) weights = broadcast(weights, batched(columns, depth));
  const Tensors inputs{reshape(broadcast(tensor, batched(rows, depth)), {count, -1, depth}),
                       reshape(weights, {count, columns, depth})};
  const Tensor product = tensor.graph().add(MatMul{weight_zero}, inputs, sum_type(tensor),
                                            {count, inputs[0].size(1), columns});
  return reshape(product, batched(rows, columns));
}

}  // namespace litejet::graph
