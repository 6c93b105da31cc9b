#include "import/shape_operands.h"

#include <algorithm>

namespace litejet::import {

std::set<int> tensors_that_decide_shapes(const Ops& ops) {
  std::set<int> deciding;
  for (size_t i = ops.size(); i-- > 0;) {
    const Op& op = *ops[i];
    deciding.insert(op.shape_operands().begin(), op.shape_operands().end());
    const auto decides = [&](const TensorInfo& output) { return deciding.contains(output.index); };
    if (!op.reads_elements() || std::ranges::none_of(op.outputs(), decides)) continue;
    for (const std::optional<TensorInfo>& input : op.inputs()) {
      if (input) deciding.insert(input->index);
    }
  }
  return deciding;
}

void ShapeOperandCheck::admit(const Op& op) {
  for (const int tensor : op.shape_operands()) {
    require(!on_device_.contains(tensor),
            "its output's shape depends on values computed on the device");
  }
  // Floats from outside are data. A plan for each of their values would never be used twice.
  const bool reads_data =
      std::ranges::any_of(op.inputs(), [&](const std::optional<TensorInfo>& input) {
        if (!input || input->constant) return false;
        return made_.contains(input->index) ? on_device_.contains(input->index)
                                            : !input->is(kInteger | kBool);
      });
  for (const TensorInfo& output : op.outputs()) {
    made_.insert(output.index);
    if (!op.can_fold() || (op.reads_elements() && reads_data)) on_device_.insert(output.index);
  }
}

}  // namespace litejet::import
