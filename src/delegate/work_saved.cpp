#include "delegate/work_saved.h"

#include <algorithm>

#include "import/decomposition.h"

namespace litejet {
namespace {

using import::Op;
using import::TensorInfo;

/// In multiply-adds of a convolution, which a CPU does many of at once.
constexpr double kCostPerElement = 4;
constexpr double kCostPerCopiedElement = 8;

double size_of(const TensorInfo& tensor) {
  return static_cast<double>(element_count(tensor.shape));
}

double channels_of(const TensorInfo& tensor) {
  return tensor.shape.empty() ? 1 : static_cast<double>(std::max<int64_t>(tensor.shape.back(), 1));
}

double work_of(const Op& op) {
  if (!op.bodies().empty() || op.variable()) return 0;
  const std::string name = lower_case(op.name());
  const double outputs = size_of(op.output());
  if (name == "batch_matmul") return outputs * channels_of(op.input(0));
  if (contains(name, "lstm"))
    return outputs * 4 * (channels_of(op.input(0)) + channels_of(op.output()));
  if (contains(name, "conv") || name == "fully_connected")
    return outputs * size_of(op.input(1)) / channels_of(op.output());
  return op.has_input(0) && !op.input(0).constant
             ? kCostPerElement * std::max(outputs, size_of(op.input(0)))
             : 0;
}

}  // namespace

double work_saved(const import::Ops& ops) {
  double work = 0;
  std::set<int> on_device;
  for (const auto& op : ops) {
    import::for_each_inlined(*op, [&](const Op& part) { work += work_of(part); });
    for (const std::optional<TensorInfo>& input : op->inputs()) {
      if (input && !input->constant && on_device.insert(input->index).second)
        work -= kCostPerCopiedElement * size_of(*input);
    }
    for (const TensorInfo& output : op->outputs()) on_device.insert(output.index);
  }
  const std::vector<TensorInfo>& last = ops.back()->outputs();
  return work - (last.empty() ? 0 : kCostPerCopiedElement * size_of(last.front()));
}

}  // namespace litejet
