#include "import/scope.h"

#include "import/activation.h"
#include "import/quantization.h"

namespace litejet::import {

Tensor Scope::input(size_t i) const {
  const TensorInfo& info = op_.input(i);
  if (info.constant && !lowered_.tensors.contains(info.index)) {
    lowered_.tensors[info.index] = graph().add_constant(info.type, info.shape, info.dense_data());
  }
  const Tensor tensor = lowered_.tensors.at(info.index);
  return tensor.is_float() ? cast(tensor, Type::Float32) : tensor;
}

Tensors Scope::all_inputs() const {
  Tensors tensors;
  while (tensors.size() < op_.inputs().size()) tensors.push_back(input(tensors.size()));
  return tensors;
}

Tensor Scope::real(size_t i) const {
  return op_.input(i).is(kQuantized) ? dequantize(input(i), op_.input(i).quantization) : input(i);
}

std::vector<Scalar> Scope::values(size_t i) const {
  std::optional<std::vector<Scalar>> known = known_values(input(i));
  if (!known) fail("input {} decides a shape, but is computed on the device", i);
  return std::move(*known);
}

std::vector<int64_t> Scope::ints(size_t i) const {
  std::vector<int64_t> result;
  for (const Scalar value : values(i)) result.push_back(value.bits);
  return result;
}

int64_t Scope::one_int(size_t i) const {
  const std::vector<int64_t> all = ints(i);
  require(all.size() == 1, "input {} must hold one value, not {}", i, all.size());
  return all[0];
}

void Scope::set(Tensor value, size_t i) const {
  const TensorInfo& info = op_.output(i);
  lowered_.tensors[info.index] = cast(value, info.type);
}

void Scope::set_real(Tensor value, host::Activation activation) const {
  const TensorInfo& info = op_.output();
  // Narrow integers wrap first.
  value = activate(value.is_float() ? value : cast(value, info.type), activation);
  set(info.is(kQuantized) ? quantize(value, info) : value);
}

void Scope::update(size_t i, Tensor value) const {
  const TensorInfo& info = op_.input(i);
  lowered_.tensors[info.index] = cast(reshape(value, input(i).shape()), info.type);
}

void Scope::check(Tensor condition, std::string_view problem) const {
  const Tensor holds = folded(reduce(ScalarOp::And, reshape(condition, {condition.size()}), {0}));
  if (const auto known = known_values(holds); known && known->front().bits != 0) return;
  lowered_.checks.emplace_back(holds, text("{} (node {}): {}", op_.name(), op_.index(), problem));
}

std::map<int, Tensor> Scope::lower_subgraph(std::span<const std::shared_ptr<const Op>> ops,
                                            std::map<int, Tensor> tensors) const {
  lowered_.tensors.swap(tensors);
  for (const auto& op : ops) {
    Scope scope(*op, lowered_);
    op->lower(scope);
  }
  lowered_.tensors.swap(tensors);
  return tensors;
}

size_t resolve_axis(int64_t axis, size_t rank) {
  const auto axes = static_cast<int64_t>(rank);
  require(axis >= -axes && axis < axes, "axis {} is outside a tensor of rank {}", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + axes : axis);
}

}  // namespace litejet::import
