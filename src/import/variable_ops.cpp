#include "import/decomposition.h"
#include "import/families.h"
#include "import/scope.h"
#include "import/variables.h"

namespace litejet::import {
namespace {

using Access = VariableUse::Access;

Lowering var_handle(Op& op) {
  require(op.output().is(kHandle), "its output is not a resource");
  op.touches({Access::Names, op.output().variable});
  return [](Scope& scope) { scope.set(graph::scalar(scope.graph(), Type::Int32, Scalar())); };
}

Lowering read_variable(Op& op) {
  op.expect(0, kHandle);
  const TensorInfo& output = op.output();
  require(!output.is(kHandle), "the variable holds a handle");
  op.touches({Access::Reads, op.input(0).variable, output.type, output.shape});
  return [name = op.input(0).variable, shape = output.shape](Scope& scope) {
    const Tensor value = scope.lowered().variables.at(name);
    // The CPU takes a scalar to be of unknown rank, and fills any other shape from the start.
    if (shape.empty() || shape == value.shape()) return scope.set(value);
    require(element_count(shape) <= value.size(), "{} has shape {}, which does not fill {}", name,
            describe(value.shape()), describe(shape));
    scope.set(reshape(slice(reshape(value, {-1}), 0, 0, element_count(shape)), shape));
  };
}

Lowering assign_variable(Op& op) {
  op.expect(0, kHandle);
  op.touches({Access::Writes, op.input(0).variable, op.input(1).type, op.input(1).shape});
  return [name = op.input(0).variable, type = op.input(1).type](Scope& scope) {
    scope.lowered().variables[name] = cast(scope.input(1), type);
  };
}

Lowering call_once(Op& op) {
  require(op.inputs().empty() && op.outputs().empty(), "it has operands");
  require(!op.is_inlined(), "it is not in the subgraph that is called");
  const int subgraph = op.params<int>();
  op.decompose(subgraph);
  op.touches({Access::Initialises, initialiser_name(subgraph)});
  return [](Scope& /*scope*/) {};
}

}  // namespace

OpFamily variable_ops() {
  return {"Variables",
          false,
          {{"ASSIGN_VARIABLE", kAnyKind, assign_variable, "", 1},
           {"CALL_ONCE", kAnyKind, call_once, "If every op of its subgraph is listed here",
            OpEntry::kNoInput},
           {"READ_VARIABLE", kAnyKind, read_variable, "", OpEntry::kNoInput},
           {"VAR_HANDLE", kAnyKind, var_handle, "Unless an op on the CPU uses the same variable",
            OpEntry::kNoInput}}};
}

}  // namespace litejet::import
