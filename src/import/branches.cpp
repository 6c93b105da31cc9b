// IF and STABLEHLO_CASE, and the table of the ops that call subgraphs.
#include <algorithm>

#include "graph/loop.h"
#include "import/control_flow.h"
#include "import/families.h"

namespace litejet::import {
namespace {

using Bodies = std::vector<const Decomposition*>;
using Values = std::vector<Padded>;

/// The capacity that holds result `i` of any branch, if they are not all of one known shape.
std::optional<Shape> common_capacity(const std::vector<Values>& all, size_t i) {
  Shape capacity = all.front()[i].shape();
  bool differs = false;
  for (const Values& results : all) {
    const Padded& result = results[i];
    require(result.rank() == capacity.size(), "its branches give tensors of different ranks");
    differs = differs || !result.is_full() || result.shape() != capacity;
    for (size_t axis = 0; axis < capacity.size(); ++axis)
      capacity[axis] = std::max(capacity[axis], result.size(axis));
  }
  return differs ? std::optional(capacity) : std::nullopt;
}

/// Where the branches' shapes differ, the lengths are one more result.
Values choose_padded(std::vector<graph::Branch> branches, const std::vector<Values>& all) {
  std::vector<std::optional<Shape>> capacities;
  for (size_t i = 0; i < all.front().size(); ++i) capacities.push_back(common_capacity(all, i));
  for (size_t branch = 0; branch < all.size(); ++branch) {
    for (size_t i = 0; i < capacities.size(); ++i) {
      const Padded& result = all[branch][i];
      branches[branch].results.push_back(fit(result, capacities[i].value_or(result.shape())));
      if (capacities[i])
        branches[branch].results.push_back(vector_of(result.graph(), result.lengths()));
    }
  }
  const Tensors chosen = choose(branches);
  auto next = chosen.begin();
  Values results;
  for (size_t i = 0; i < capacities.size(); ++i) {
    Padded& result = results.emplace_back(*next++);
    if (!capacities[i]) continue;
    Sizes lengths = sizes_in(*next++);
    for (size_t axis = 0; axis < lengths.size(); ++axis) {
      int64_t least = result.size(axis);
      for (const Values& own : all) least = std::min(least, own[i].length(axis).least());
      lengths[axis] = clamp(lengths[axis], least, result.size(axis));
    }
    result = {result, lengths};
  }
  return results;
}

Values lower_all(const Scope& scope, const Bodies& bodies, Tensor taken) {
  Lowered& lowered = scope.lowered();
  const std::map<std::string, Tensor> variables = lowered.variables;
  const std::vector<std::string> assigned = assigned_variables(scope.op());
  InnerChecks checks(lowered);
  std::vector<graph::Branch> branches;
  std::vector<Values> all;
  for (const Decomposition* body : bodies) {
    graph::Branch branch{equal(taken, static_cast<double>(branches.size())), lowered.graph.size()};
    lowered.variables = variables;
    Values& results = all.emplace_back(scope.lower_inline(*body));
    for (const std::string& name : assigned) results.emplace_back(lowered.variables.at(name));
    results.emplace_back(checks.take_failure());
    branch.end = lowered.graph.size();
    branches.push_back(branch);
  }
  const Values results = choose_padded(branches, all);
  checks.report(results.back());
  auto value = results.begin() + std::ssize(bodies.front()->results);
  for (const std::string& name : assigned) {
    require(value->is_full(), "its branches give {} different shapes", name);
    lowered.variables[name] = *value++;
  }
  return results;
}

/// `number_taken` gives an Int32 scalar.
Lowering import_branches(Op& op, Tensor (*number_taken)(Tensor selector, int64_t branches)) {
  require(!op.callees().empty(), "it has no branch");
  Bodies bodies;
  for (const int subgraph : op.callees()) bodies.push_back(&op.decompose(subgraph, Role::Branch));
  std::set<std::vector<Shape>> shapes;
  for (const Decomposition* body : bodies) {
    pass_on_shape_operands(op, *body);
    if (const auto likely = likely_shapes(op, *body)) shapes.insert(*likely);
  }
  if (shapes.size() > 1) op.sets_shape(0, kAnyKind);
  return [=](Scope& scope) {
    const Tensor taken = number_taken(reshape(scope.input(0), {}), std::ssize(bodies));
    const auto known = known_values(taken);
    const Values results =
        known ? scope.lower_inline(*bodies[static_cast<size_t>(known->front().bits)])
              : lower_all(scope, bodies, taken);
    const std::vector<size_t>& positions = scope.op().output_positions();
    for (size_t i = 0; i < positions.size(); ++i) scope.set(results[positions[i]], i);
  };
}

Lowering import_if(Op& op) {
  return import_branches(op,
                         [](Tensor condition, int64_t) { return cast(!condition, Type::Int32); });
}

/// Any number that names no branch takes the last.
Lowering import_case(Op& op) {
  require(op.input(0).type == Type::Int32, "its index is not int32");
  return import_branches(op, [](Tensor index, int64_t branches) {
    const auto last = static_cast<double>(branches - 1);
    return select(less(index, 0), last, minimum(index, last));
  });
}

}  // namespace

OpFamily control_flow_ops() {
  return {"Control flow",
          false,
          {{"IF", kBool, import_if, "If every op of both branches is listed here"},
           {"STABLEHLO_CASE", kInteger, import_case, "The same"},
           {"WHILE", kAnyKind, import_while, "The same. See [loops](control-flow.md)",
            OpEntry::kNoInput}}};
}

}  // namespace litejet::import
