#include "import/scope.h"

#include <algorithm>

#include "import/activation.h"
#include "import/capacities.h"
#include "import/decomposition.h"
#include "import/limits.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

Tensor unsigned_value(Tensor bits, Type held) {
  return held == Type::Int16 ? bits & UINT16_MAX : cast(bits, Type::Int64) & UINT32_MAX;
}

Padded stored(const TensorInfo& info, Lowered& lowered) {
  if (info.constant && !lowered.tensors.contains(info.index)) {
    lowered.tensors[info.index] =
        lowered.graph.add_constant(info.type, info.shape, info.dense_data());
  }
  return lowered.tensors.at(info.index);
}

}  // namespace

Padded Scope::padded(size_t i) const {
  const Padded x = stored(op_.input(i), lowered_);
  return x.type() == Type::Float16 ? Padded(cast(x, Type::Float32), x.lengths()) : x;
}

bool Scope::has_live_input() const {
  return std::ranges::any_of(op_.inputs(), [&](const std::optional<TensorInfo>& input) {
    return input && !input->constant && !lowered_.tensors.at(input->index).is_full();
  });
}

Tensor Scope::input(size_t i) const {
  if (const auto found = stand_ins_.find(i); found != stand_ins_.end()) return found->second;
  const Padded x = padded(i);
  require(x.is_full(), "the shape of input {} depends on values computed on the device", i);
  return x;
}

Tensors Scope::all_inputs() const {
  Tensors tensors;
  while (tensors.size() < op_.inputs().size()) tensors.push_back(input(tensors.size()));
  return tensors;
}

Tensor Scope::real(size_t i) const {
  if (op_.input(i).is(kUnsigned)) return unsigned_value(input(i), op_.input(i).type);
  return op_.input(i).is(kQuantized) ? dequantize(input(i), op_.input(i).quantization) : input(i);
}

std::vector<Scalar> Scope::values(size_t i) const {
  std::optional<std::vector<Scalar>> known = known_values(input(i));
  if (!known) fail("its output's shape depends on values computed on the device");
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

void Scope::set(const Padded& value, size_t i) const {
  const TensorInfo& info = op_.output(i);
  lowered_.tensors[info.index] =
      value.type() == info.type ? value : Padded(cast(value, info.type), value.lengths());
}

void Scope::set_real(Tensor value, host::Activation activation) const {
  const TensorInfo& info = op_.output();
  // Narrow integers wrap first.
  if (!value.is_float()) value = cast(value, info.type);
  if (info.is(kUnsigned)) value = unsigned_value(value, info.type);
  value = activate(value, activation);
  set(info.is(kQuantized) ? quantize(value, info) : value);
}

void Scope::update(size_t i, Tensor value) const {
  const TensorInfo& info = op_.input(i);
  lowered_.tensors[info.index] = cast(reshape(value, input(i).shape()), info.type);
}

void Scope::check(Tensor condition, std::string_view problem) const {
  if (checked_elements_) condition = condition | !*checked_elements_;
  const Tensor holds = folded(reduce(ScalarOp::And, reshape(condition, {condition.size()}), {0}));
  if (const auto known = known_values(holds); known && known->front().bits != 0) return;
  lowered_.checks.emplace_back(holds, text("{} (node {}): {}", op_.name(), op_.index(), problem));
}

void Scope::check_order(const std::vector<Order>& orders, std::string_view problem) const {
  std::optional<Tensor> holds;
  for (const auto& [lower, upper] : orders) {
    const Size room = upper - lower;
    require(room.most() >= 0, "{}", problem);
    if (room.least() >= 0) continue;
    const Tensor fits = less_equal(lower.value(graph()), upper.value(graph()));
    if (!add_guard(fits)) holds = holds ? *holds & fits : fits;
  }
  if (holds) Scope(op_, lowered_).check(*holds, problem);
}

void Scope::check_only_within(const Padded& x) {
  checked_elements_ = live_elements(x, graph::all_axes(x.rank()));
}

bool Scope::assumes_equal(const Size& a, const Size& b) const {
  if (a == b) return true;
  return lowered_.lengths && a.least() <= b.most() && b.least() <= a.most() &&
         add_guard(equal(a.value(graph()), b.value(graph())));
}

bool Scope::add_guard(Tensor condition) const {
  if (!lowered_.lengths || !follows_from(*lowered_.lengths, condition)) return false;
  lowered_.guards.push_back(condition);
  return true;
}

std::vector<Padded> Scope::stored_inputs() const {
  std::vector<Padded> operands;
  for (const std::optional<TensorInfo>& input : op_.inputs())
    operands.push_back(input ? stored(*input, lowered_) : Padded());
  return operands;
}

std::vector<Padded> Scope::lower_inline(const Decomposition& body,
                                        const std::vector<Padded>& operands) const {
  std::map<int, Padded> tensors;
  for (size_t i = 0; i < body.parameters.size(); ++i) {
    if (body.parameters[i] != host::kAbsent) tensors[body.parameters[i]] = operands[i];
  }
  lowered_.tensors.swap(tensors);
  std::vector<Padded> results;
  try {
    for (const auto& op : body.ops) lower_op(*op, lowered_);
    for (const TensorInfo& result : body.results) results.push_back(stored(result, lowered_));
  } catch (...) {
    lowered_.tensors.swap(tensors);
    throw;
  }
  lowered_.tensors.swap(tensors);
  return results;
}

void lower_op(const Op& op, Lowered& lowered) {
  Scope scope(op, lowered);
  op.lower(scope);
  for (size_t i = 0; i < op.outputs().size(); ++i)
    require_within_limits(scope.output(i).shape(), op.output(i).is_scores);
}

size_t resolve_axis(int64_t axis, size_t rank) {
  const auto axes = static_cast<int64_t>(rank);
  require(axis >= -axes && axis < axes, "axis {} is outside a tensor of rank {}", axis, rank);
  return static_cast<size_t>(axis < 0 ? axis + axes : axis);
}

}  // namespace litejet::import
