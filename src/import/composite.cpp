// Composites are lowered from their decompositions. A name and attributes do not fix a meaning:
// exporters put gains, causal masks and the axes of a norm in the decomposition alone.
//
// One that is declined still runs: the host calls its decomposition, which is offered to the
// delegate as a graph of its own.

#include <algorithm>

#include "import/decomposition.h"
#include "import/families.h"
#include "import/scope.h"

namespace litejet::import {
namespace {

/// Positions among a composite's operands.
using Operands = std::vector<size_t>;

/// The order in which the parameters come together: the largest group first, then left to right.
Operands joining_order(const Decomposition& body, const std::vector<int>& parameters) {
  std::map<int, Operands> joined;
  for (size_t i = 0; i < parameters.size(); ++i) joined[parameters[i]] = {i};
  for (const auto& op : body.ops) {
    std::vector<Operands> groups;
    for (const std::optional<TensorInfo>& input : op->inputs()) {
      if (input && op->reads_elements()) groups.push_back(joined[input->index]);
    }
    std::ranges::stable_sort(groups, std::greater(), &Operands::size);
    Operands all;
    for (const Operands& group : groups) {
      std::ranges::copy_if(group, std::back_inserter(all),
                           [&](size_t i) { return std::ranges::count(all, i) == 0; });
    }
    for (const TensorInfo& output : op->outputs()) joined[output.index] = all;
  }
  return joined[body.result];
}

/// The decomposition's tensor for each operand. The converter numbers them in the operands' order,
/// but the format does not promise it. So any two that could be mistaken for each other must also
/// come together in the order that the composite's name implies.
std::vector<int> match_operands(const Op& op, const Decomposition& body, const Operands& expected) {
  require(body.parameters.size() == op.inputs().size() && op.outputs().size() == 1,
          "it has {} inputs and {} outputs, and its decomposition reads {}", op.inputs().size(),
          op.outputs().size(), body.parameters.size());
  std::vector<int> parameters;
  bool are_shapes_current = true;
  for (const auto& [index, parameter] : body.parameters) {
    const TensorInfo& operand = op.input(parameters.size());
    require(parameter.type == operand.type && parameter.shape.size() == operand.shape.size(),
            "its decomposition does not number its tensors in the order of its inputs");
    are_shapes_current = are_shapes_current && parameter.shape == operand.shape;
    parameters.push_back(index);
  }

  const Operands actual = joining_order(body, parameters);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const TensorInfo& one = op.input(i);
    const auto is_unlike = [&](size_t other) {
      if (other >= parameters.size()) return true;
      const auto& shape = op.input(other).shape;
      return op.input(other).type != one.type || shape.size() != one.shape.size() ||
             (are_shapes_current && shape != one.shape);
    };
    Operands found = actual;
    Operands wanted = expected;
    std::erase_if(found, is_unlike);
    std::erase_if(wanted, is_unlike);
    require(found == wanted, "input {} cannot be told from the others in its decomposition", i);
  }
  return parameters;
}

OpEntry composite(std::string_view name, const Operands& joining, std::string_view note = "") {
  const auto import = [joining](Op& op) -> Lowering {
    const Decomposition body = op.decompose();
    return [body, parameters = match_operands(op, body, joining)](Scope& scope) {
      std::map<int, Tensor> arguments;
      for (size_t i = 0; i < parameters.size(); ++i) arguments[parameters[i]] = scope.input(i);
      scope.set(scope.lower_subgraph(body.ops, std::move(arguments)).at(body.result));
    };
  };
  return {name, kFloat, import, note};
}

}  // namespace

OpFamily composite_ops() {
  return {"Composites",
          false,
          {
              composite("odml.group_norm", {0, 1, 2}, "Layer norm too"),
              composite("odml.rms_norm", {0, 1}),
              // The query meets the key, then any mask, and then the value.
              composite("odml.scaled_dot_product_attention", {0, 1, 3, 2}),
          }};
}

}  // namespace litejet::import
