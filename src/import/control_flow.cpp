#include "import/control_flow.h"

#include <algorithm>
#include <utility>

#include "import/shape_operands.h"
#include "import/variables.h"

namespace litejet::import {

void pass_on_shape_operands(Op& op, const Decomposition& body, const std::set<int>& on_device) {
  const ShapeSources sources(body.ops, on_device);
  for (size_t i = 0; i < body.parameters.size(); ++i) {
    if (sources.deciding.contains(body.parameters[i])) op.sets_shape(i, kAnyKind);
  }
  const auto is_live = [&](const TensorInfo& x) { return sources.live.contains(x.index); };
  if (std::ranges::any_of(body.results, is_live)) op.sets_lengths();
}

std::optional<std::vector<Shape>> likely_shapes(const Op& op, const Decomposition& body) {
  Lowered trial;
  for (const std::optional<TensorInfo>& input : op.inputs()) {
    if (input && !input->constant)
      trial.tensors[input->index] = trial.graph.add_input(input->type, input->shape);
  }
  for (const VariableUse& use : variable_uses(op)) {
    if (use.access != VariableUse::Access::Names && !trial.variables.contains(use.name))
      trial.variables[use.name] = trial.graph.add_input(use.type, use.shape);
  }
  std::vector<Shape> shapes;
  try {
    for (const Padded& result : Scope(op, trial).lower_inline(body))
      shapes.push_back(result.shape());
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return shapes;
}

std::vector<std::string> assigned_variables(const Op& op) {
  std::set<std::string> names;
  for (const VariableUse& use : variable_uses(op)) {
    if (use.access == VariableUse::Access::Writes) names.insert(use.name);
  }
  return {names.begin(), names.end()};
}

InnerChecks::InnerChecks(Lowered& lowered)
    : lowered_(lowered),
      outer_(std::exchange(lowered.checks, {})),
      outer_cache_checks_(std::exchange(lowered.cache_checks, {})) {}

InnerChecks::~InnerChecks() {
  lowered_.checks = std::move(outer_);
  lowered_.cache_checks = std::move(outer_cache_checks_);
}

Tensor InnerChecks::take_failure() {
  Tensor failure = scalar(lowered_.graph, Type::Int32, {});
  for (; !lowered_.checks.empty(); lowered_.checks.pop_back()) {
    const auto& [holds, message] = lowered_.checks.back();
    messages_.push_back(message);
    failure = select(reshape(holds, {}), failure, static_cast<double>(messages_.size()));
  }
  lowered_.cache_checks.clear();
  return failure;
}

void InnerChecks::report(Tensor failure) {
  for (size_t i = 0; i < messages_.size(); ++i)
    outer_.emplace_back(!equal(failure, static_cast<double>(i + 1)), messages_[i]);
}

}  // namespace litejet::import
