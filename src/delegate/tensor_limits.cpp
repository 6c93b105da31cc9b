#include "delegate/tensor_limits.h"

#include <algorithm>

#include "import/decomposition.h"
#include "import/limits.h"
#include "plan/planner.h"

namespace litejet {
namespace {

bool exceeds_buffer(const import::TensorInfo& tensor, const Capabilities& device) {
  return byte_count(tensor.type, element_count(tensor.shape)) > device.max_buffer_bytes;
}

}  // namespace

std::vector<const import::TensorInfo*> tensors_of(const import::Op& op) {
  std::vector<const import::TensorInfo*> tensors;
  for (const std::optional<import::TensorInfo>& input : op.inputs()) {
    if (input) tensors.push_back(&*input);
  }
  for (const import::TensorInfo& output : op.outputs()) tensors.push_back(&output);
  return tensors;
}

void require_room(const import::TensorInfo& tensor, const Capabilities& device) {
  import::require_within_limits(tensor.shape);
  require(!exceeds_buffer(tensor, device), "a tensor of shape {} is too large for the device",
          describe(tensor.shape));
}

bool can_plan_oversized(import::Ops ops, std::span<const int> outputs, const Options& options,
                        Device& device) {
  const auto is_oversized = [&](const import::TensorInfo* tensor) {
    return element_count(tensor->shape) > import::kMaxElements ||
           exceeds_buffer(*tensor, device.capabilities());
  };
  std::erase_if(ops, [&](const auto& op) {
    bool has_one = false;
    import::for_each_inlined(*op, [&](const import::Op& part) {
      has_one = has_one || std::ranges::any_of(tensors_of(part), is_oversized);
    });
    return !has_one;
  });
  if (ops.empty()) return true;
  // Their shapes are not known yet.
  if (import::uses_variables(ops)) return false;

  std::map<int, Shape> shapes;
  std::vector<int> results;
  for (const auto& op : ops) {
    for (const import::TensorInfo* tensor : tensors_of(*op)) shapes[tensor->index] = tensor->shape;
    for (const import::TensorInfo& output : op->outputs()) {
      if (!is_oversized(&output)) {
        results.push_back(output.index);
      } else if (std::ranges::count(outputs, output.index) > 0) {
        return false;
      }
    }
  }
  const import::Partition trial(std::move(ops), std::move(results));
  std::vector<import::Argument> arguments;
  for (const import::Partition::Input& input : trial.inputs()) {
    if (input.decides_shapes) return false;
    arguments.push_back({shapes.at(input.tensor)});
  }
  ProgramPool pool(device);
  try {
    // In float32, since any call may overflow 16 bits.
    make_plan(trial.lower(arguments), {.debug = options.plan.debug}, pool, Log());
  } catch (const Error&) {
    return false;
  }
  return true;
}

}  // namespace litejet
