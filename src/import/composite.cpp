// Every composite is lowered from its decomposition. A name and attributes do not fix a meaning:
// exporters put gains, causal masks and the axes of a norm in the decomposition alone.
//
// One that is declined still runs: the host calls its decomposition, which is offered to the
// delegate as a graph of its own.

#include "import/control_flow.h"
#include "import/families.h"

namespace litejet::import {
namespace {

Lowering composite(Op& op) {
  require(op.has_params(), "its attributes are missing");
  const Decomposition& body = op.decompose(op.callees().at(0));
  pass_on_shape_operands(op, body);
  return [&body](Scope& scope) {
    const std::vector<Padded> results = scope.lower_inline(body);
    for (size_t i = 0; i < results.size(); ++i) scope.set(results[i], i);
  };
}

}  // namespace

OpFamily composite_ops() {
  return {"Composites",
          false,
          {{"STABLEHLO_COMPOSITE", kAnyKind, composite,
            "Of any name, if every op of its decomposition is listed here"}}};
}

}  // namespace litejet::import
