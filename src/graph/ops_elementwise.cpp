#include <algorithm>

#include "base/error.h"
#include "graph/fold.h"
#include "graph/ops.h"

namespace litejet::graph {

Tensor constant(Graph& graph, Type type, Shape shape, const std::vector<Scalar>& values) {
  Bytes data(static_cast<size_t>(byte_count(type, std::ssize(values))));
  int64_t position = 0;
  for (const Scalar value : values) {
    write_element(type, data, position++, convert(value, scalar_type(type)));
  }
  return graph.add_constant(type, std::move(shape), SharedBytes::take(std::move(data)));
}

Tensor scalar(Graph& graph, Type type, Scalar value) { return constant(graph, type, {}, {value}); }

Tensor scalar_like(Tensor other, double value) {
  return scalar(other.graph(), other.type(), Scalar::of(scalar_type(other.type()), value));
}

Tensor integers(Graph& graph, const std::vector<int64_t>& values, Type type) {
  std::vector<Scalar> scalars(values.size());
  std::ranges::transform(values, scalars.begin(),
                         [](int64_t v) { return Scalar{ScalarType::Long, v}; });
  return constant(graph, type, {std::ssize(values)}, scalars);
}

Tensor floats(Graph& graph, const std::vector<float>& values) {
  const ByteView bytes = std::as_bytes(std::span(values));
  return graph.add_constant(Type::Float32, {std::ssize(values)},
                            SharedBytes::take({bytes.begin(), bytes.end()}));
}

Tensor iota(Graph& graph, int64_t count) { return graph.add(Iota{}, {}, Type::Int32, {count}); }

Tensor folded(Tensor tensor) {
  if (tensor.node().is<Constant>()) return tensor;
  const auto data = fold(tensor.graph(), tensor.node());
  return data ? tensor.graph().add_constant(tensor.type(), tensor.shape(), *data) : tensor;
}

std::optional<std::vector<Scalar>> known_values(Tensor tensor) {
  const auto data = fold(tensor.graph(), tensor.node());
  if (!data) return std::nullopt;
  std::vector<Scalar> values;
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
    values.push_back(read_element(tensor.type(), data->view, i));
  }
  return values;
}

Tensor map(ScalarOp op, const Tensors& operands) {
  Shape shape;
  for (const Tensor operand : operands) shape = broadcast_shapes(shape, operand.shape());
  Tensors inputs;
  bool is_small_and_constant = element_count(shape) <= 4096;
  for (const Tensor operand : operands) {
    inputs.push_back(broadcast(operand, shape));
    is_small_and_constant = is_small_and_constant && operand.node().is<Constant>();
  }
  const Type first = operands[op == ScalarOp::Select ? 1 : 0].type();
  const Type last = operands.back().type();
  require(scalar_type(first) == scalar_type(last), "operands have different types");
  const bool picks_one =
      op == ScalarOp::Select || op == ScalarOp::AtMost || op == ScalarOp::AtLeast;
  Type type = picks_one && first == last ? last : full_type(scalar_type(last));
  if (is_comparison(op)) type = Type::Bool;
  const Tensor result = operands.front().graph().add(Map{op}, inputs, type, shape);
  return is_small_and_constant ? folded(result) : result;
}

Tensor cast(Tensor tensor, Type type) {
  if (tensor.type() == type) return tensor;
  if (tensor.is_float() && scalar_type(type) == ScalarType::Int && type != Type::Int32)
    tensor = clamp(cast(tensor, Type::Int32), lowest(type).number(), highest(type).number());
  return tensor.graph().add(Cast{}, {tensor}, type, tensor.shape());
}

Tensor bitcast(Tensor tensor, Type type) {
  return tensor.graph().add(Cast{.keeps_bits = true}, {tensor}, type, tensor.shape());
}

Tensor Operand::beside(const Operand& other) const {
  if (tensor_) return *tensor_;
  if (!other.tensor_) fail("an operation needs at least one tensor");
  const ScalarType type = scalar_type(other.tensor_->type());
  return scalar(other.tensor_->graph(), full_type(type), Scalar::of(type, number_));
}

Tensor binary(ScalarOp op, const Operand& a, const Operand& b) {
  return map(op, {a.beside(b), b.beside(a)});
}

Tensor select(Tensor condition, const Operand& a, const Operand& b) {
  return map(ScalarOp::Select, {condition, a.beside(b), b.beside(a)});
}

}  // namespace litejet::graph
