#include "import/combiner.h"

namespace litejet::import {

std::optional<ScalarOp> read_combiner(Op& op, int subgraph) {
  const std::vector<std::string> names = op.read_subgraph(subgraph);
  if (names.empty()) return std::nullopt;
  require(names.size() == 1, "it combines values with {} ops, and not one", names.size());
  const std::string& name = names.front();
  if (name == "ADD" || name == "STABLEHLO_ADD") return ScalarOp::Add;
  if (name == "MUL" || name == "STABLEHLO_MULTIPLY") return ScalarOp::Mul;
  if (name == "MINIMUM" || name == "STABLEHLO_MINIMUM") return ScalarOp::Min;
  if (name == "MAXIMUM" || name == "STABLEHLO_MAXIMUM") return ScalarOp::Max;
  if (name == "LOGICAL_AND" || name == "STABLEHLO_AND") return ScalarOp::And;
  if (name == "LOGICAL_OR") return ScalarOp::Or;
  fail("it combines values with {}", name);
}

ScalarOp logical(ScalarOp combiner) {
  const bool needs_all =
      combiner == ScalarOp::Mul || combiner == ScalarOp::Min || combiner == ScalarOp::And;
  return needs_all ? ScalarOp::And : ScalarOp::Or;
}

}  // namespace litejet::import
