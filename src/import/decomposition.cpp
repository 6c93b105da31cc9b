#include "import/decomposition.h"

#include <algorithm>
#include <set>

#include "host/int_array.h"
#include "host/op_names.h"

namespace litejet::import {
namespace {

std::vector<int> execution_plan(host::Context& context) {
  const host::IntArray* plan = nullptr;
  require(context.get_execution_plan(&context, &plan) == host::Status::Ok,
          "the host gave no execution plan");
  return host::to_vector(plan);
}

/// The model's own nodes. They keep their indices, below those of any delegate that replaced them.
std::vector<std::shared_ptr<const Op>> import_ops(host::Context& context, int last_index) {
  std::vector<std::shared_ptr<const Op>> ops;
  for (int index = 0; index <= last_index; ++index) {
    host::Node* node = nullptr;
    host::Registration* registration = nullptr;
    require(context.get_node(&context, index, &node, &registration) == host::Status::Ok,
            "the host has no node {}", index);
    if (registration->builtin_code == host::kDelegateCode) break;
    try {
      require(registration->builtin_code != host::kCompositeCode, "composites do not nest");
      ops.push_back(std::make_shared<const Op>(context, index, *node, *registration));
    } catch (const Error& error) {
      fail("{} in its decomposition: {}", op_name(*node, *registration), error.what());
    }
  }
  return ops;
}

/// A partition of all its nodes has the subgraph's outputs as its own.
int find_result(host::Context& context, const std::vector<int>& plan) {
  host::DelegateParams* partitions = nullptr;
  int count = 0;
  const host::Status status =
      context.preview_partitions(&context, host::make_int_array(plan).get(), &partitions, &count);
  require(status == host::Status::Ok && count == 1 && partitions->outputs->size == 1,
          "its decomposition does not have one result");
  return partitions->outputs->items()[0];
}

}  // namespace

Decomposition::Decomposition(host::Context& caller, int index) {
  host::Context* context = nullptr;
  require(caller.acquire_subgraph(&caller, index, &context) == host::Status::Ok,
          "its decomposition is missing");
  const auto release = [index](host::Context* owner) { owner->release_subgraph(owner, index); };
  const std::unique_ptr<host::Context, decltype(release)> acquired(&caller, release);

  const std::vector<int> plan = execution_plan(*context);
  require(!plan.empty(), "its decomposition is empty");
  ops = import_ops(*context, std::ranges::max(plan));
  result = find_result(*context, plan);

  std::set<int> made;
  std::set<int> on_device;
  for (const auto& op : ops) {
    bool reads_data = false;
    for (const std::optional<TensorInfo>& input : op->inputs()) {
      if (!input || input->constant) continue;
      if (!made.contains(input->index)) {
        parameters.try_emplace(input->index, *input);
        on_device.insert(input->index);
      }
      reads_data = reads_data || on_device.contains(input->index);
    }
    for (const int tensor : op->shape_operands()) {
      require(!on_device.contains(tensor),
              "a shape in its decomposition depends on values computed on the device");
    }
    for (const TensorInfo& output : op->outputs()) {
      made.insert(output.index);
      if (!op->can_fold() || (op->reads_elements() && reads_data)) on_device.insert(output.index);
    }
  }
}

}  // namespace litejet::import
