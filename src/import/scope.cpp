#include "import/scope.h"

#include "import/activation.h"
#include "import/decomposition.h"
#include "import/limits.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

Tensor stored(const TensorInfo& info, Lowered& lowered) {
  if (info.constant && !lowered.tensors.contains(info.index)) {
    lowered.tensors[info.index] =
        lowered.graph.add_constant(info.type, info.shape, info.dense_data());
  }
  return lowered.tensors.at(info.index);
}

}  // namespace

Tensor Scope::input(size_t i) const {
  const Tensor tensor = stored(op_.input(i), lowered_);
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

Tensors Scope::lower_inline(const Decomposition& body) const {
  std::map<int, Tensor> tensors;
  for (size_t i = 0; i < body.parameters.size(); ++i) {
    if (body.parameters[i] != host::kAbsent)
      tensors[body.parameters[i]] = stored(op_.input(i), lowered_);
  }
  lowered_.tensors.swap(tensors);
  for (const auto& op : body.ops) {
    Scope scope(*op, lowered_);
    op->lower(scope);
    for (const TensorInfo& output : op->outputs())
      require_within_limits(lowered_.tensors.at(output.index).shape());
  }
  Tensors results;
  for (const TensorInfo& result : body.results) results.push_back(stored(result, lowered_));
  lowered_.tensors.swap(tensors);
  return results;
}

size_t resolve_axis(int64_t axis, size_t rank) {
  const auto axes = static_cast<int64_t>(rank);
  require(axis >= -axes && axis < axes, "axis {} is outside a tensor of rank {}", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + axes : axis);
}

}  // namespace litejet::import
