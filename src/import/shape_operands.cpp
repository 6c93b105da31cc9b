#include "import/shape_operands.h"

#include <algorithm>

#include "import/variables.h"

namespace litejet::import {
namespace {

template <typename Predicate>
bool any_input(const Op& op, const Predicate& holds) {
  return std::ranges::any_of(op.inputs(), [&](const std::optional<TensorInfo>& input) {
    return input && !input->constant && holds(*input);
  });
}

std::set<int> operands_set_from_outside(const Ops& ops, const std::set<int>& deciding) {
  std::set<int> operands;
  std::set<int> self_made;  // from constants and shapes
  for (const auto& op : ops) {
    const auto is_from_outside = [&](const TensorInfo& x) { return !self_made.contains(x.index); };
    for (const int tensor : op->shape_operands()) {
      const auto is_it = [&](const TensorInfo& x) {
        return x.index == tensor && is_from_outside(x);
      };
      if (deciding.contains(tensor) && any_input(*op, is_it)) operands.insert(tensor);
    }
    if (op->reads_elements() && any_input(*op, is_from_outside)) continue;
    for (const TensorInfo& output : op->outputs()) self_made.insert(output.index);
  }
  return operands;
}

std::set<const Op*> makers_of(const Ops& ops, std::set<int> tensors) {
  std::set<const Op*> makers;
  for (size_t i = ops.size(); i-- > 0;) {
    const auto is_needed = [&](const TensorInfo& output) { return tensors.contains(output.index); };
    if (std::ranges::none_of(ops[i]->outputs(), is_needed)) continue;
    makers.insert(ops[i].get());
    for (const std::optional<TensorInfo>& input : ops[i]->inputs()) {
      if (input) tensors.insert(input->index);
    }
  }
  return makers;
}

}  // namespace

void ShapeOperandCheck::admit(const Op& op) {
  const bool meets_lengths =
      op.makes_lengths() || any_input(op, [&](const TensorInfo& x) { return is_live(x.index); }) ||
      std::ranges::any_of(op.shape_operands(), [&](int tensor) { return is_on_device(tensor); });
  if (meets_lengths) try_lowering(op);
  // Floats from outside are data. A plan for each of their values would never be used twice.
  const bool reads_data = any_input(op, [&](const TensorInfo& input) {
    return is_on_device(input.index) ||
           (!makers_.contains(input.index) && !input.is(kInteger | kBool));
  });
  for (const TensorInfo& output : op.outputs()) {
    makers_[output.index] = &op;
    if (meets_lengths || !op.can_fold() || (op.reads_elements() && reads_data))
      on_device_.insert(output.index);
    if (meets_lengths && !trial_->tensors.at(output.index).is_full()) live_.insert(output.index);
  }
}

void ShapeOperandCheck::try_lowering(const Op& op) {
  provide_inputs(op, 0);
  for (const VariableUse& use : variable_uses(op))
    trial_->variables.try_emplace(use.name, trial_->graph.add_input(use.type, use.shape));
  try {
    lower_op(op, *trial_);
  } catch (const std::exception& error) {
    for (const TensorInfo& output : op.outputs()) trial_->tensors.erase(output.index);
    fail("{}", error.what());
  }
}

/// Only arithmetic on integers and scalars can tell anything about sizes. All else is taken as
/// given.
void ShapeOperandCheck::provide_inputs(const Op& op, int depth) {
  constexpr int kMaxDepth = 200;
  for (const std::optional<TensorInfo>& input : op.inputs()) {
    if (!input || input->constant || trial_->tensors.contains(input->index)) continue;
    const auto maker = makers_.find(input->index);
    const bool may_be_size = input->is(kInteger | kBool) || element_count(input->shape) == 1;
    if (maker != makers_.end() && maker->second->can_fold() && may_be_size && depth < kMaxDepth) {
      provide_inputs(*maker->second, depth + 1);
      bool is_lowered = true;
      try {
        lower_op(*maker->second, *trial_);
      } catch (const std::exception&) {
        is_lowered = false;
      }
      // Its shape operands may be values that the host will know, and does not yet.
      for (const TensorInfo& output : maker->second->outputs()) {
        if (!is_lowered || !trial_->tensors.at(output.index).is_full())
          trial_->tensors[output.index] = trial_->graph.add_input(output.type, output.shape);
      }
    } else {
      trial_->tensors[input->index] = trial_->graph.add_input(input->type, input->shape);
    }
  }
}

ShapeSources::ShapeSources(const Ops& ops, std::set<int> on_device) {
  ShapeOperandCheck check(std::move(on_device));
  for (const auto& op : ops) {
    // A partition's cut can hide what let an op in. Its lowering then has the last word.
    try {
      check.admit(*op);
    } catch (const Error&) {
      continue;
    }
    for (const TensorInfo& output : op->outputs()) {
      if (check.is_live(output.index)) live.insert(output.index);
    }
  }
  for (size_t i = ops.size(); i-- > 0;) {
    const Op& op = *ops[i];
    for (const int tensor : op.shape_operands()) {
      if (!check.is_on_device(tensor)) deciding.insert(tensor);
    }
    const auto decides = [&](const TensorInfo& output) { return deciding.contains(output.index); };
    if (!op.reads_elements() || std::ranges::none_of(op.outputs(), decides)) continue;
    for (const std::optional<TensorInfo>& input : op.inputs()) {
      if (input) deciding.insert(input->index);
    }
  }
  operands = operands_set_from_outside(ops, deciding);
  makers = makers_of(ops, operands);
}

}  // namespace litejet::import
