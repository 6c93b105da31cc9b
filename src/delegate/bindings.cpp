#include "delegate/bindings.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "device/discovery.h"
#include "host/int_array.h"
#include "host/subgraphs.h"

namespace litejet {
namespace {

std::string describe_type(host::DataType type) {
  switch (type) {
    case host::DataType::Float32: return "float32";
    case host::DataType::Int32: return "int32";
    case host::DataType::UInt8: return "uint8";
    case host::DataType::Int64: return "int64";
    case host::DataType::Bool: return "bool";
    case host::DataType::Int16: return "int16";
    case host::DataType::Complex64: return "complex64";
    case host::DataType::Int8: return "int8";
    case host::DataType::Float16: return "float16";
    case host::DataType::UInt32: return "uint32";
    case host::DataType::UInt16: return "uint16";
    case host::DataType::Int4: return "int4";
    case host::DataType::Resource: return "resource";
  }
  return text("type {}", static_cast<int>(type));
}

void check_size(int index, const host::Tensor& tensor, const Binding& binding) {
  const Shape shape = host::to_vector<int64_t>(tensor.dims);
  require(binding.shape.value_or(shape) == shape, "tensor {} has shape {}, and its buffer {}",
          index, describe(shape), describe(binding.shape.value_or(shape)));
  require(std::cmp_greater_equal(binding.buffer.bytes, tensor.bytes),
          "tensor {} takes {} bytes, and its buffer has {}", index, tensor.bytes,
          binding.buffer.bytes);
}

bool share_memory(const Buffer& a, const Buffer& b) {
  if (!a.is_address()) return a.handle == b.handle;
  return a.handle < b.handle + static_cast<uint64_t>(b.bytes) &&
         b.handle < a.handle + static_cast<uint64_t>(a.bytes);
}

bool reads(const import::Partition& partition, int tensor) {
  return std::ranges::count(partition.inputs(), tensor, &import::Partition::Input::tensor) > 0;
}

}  // namespace

void Bindings::note_claim(host::Context& context, const std::vector<int>& taken, Device& device) {
  const std::lock_guard lock(mutex_);
  const host::Context* const main = host::sibling(context, 0);
  if (main_ != nullptr && main_ != main) return;
  main_ = main;
  device_ = &device;
  int number = 0;
  while (host::sibling(context, number) != &context) ++number;
  Subgraph& subgraph = subgraphs_[number];
  subgraph.context = &context;
  subgraph.outside_users.clear();
  const std::set<int> inside(taken.begin(), taken.end());
  host::for_each_node(context, [&](int index, const host::Node& node, const auto& registration) {
    if (inside.contains(index)) return;
    const std::string user = text("{} (node {})", import::op_name(node, registration), index);
    for (const host::IntArray* tensors : {node.inputs, node.outputs}) {
      for (const int tensor : host::to_vector(tensors))
        subgraph.outside_users.try_emplace(tensor, user);
    }
  });
}

void Bindings::add_partition(const host::Context& context, const import::Partition& partition) {
  const std::lock_guard lock(mutex_);
  for (auto& [number, subgraph] : subgraphs_) {
    if (subgraph.context == &context) subgraph.partitions.insert(&partition);
  }
}

void Bindings::remove_partition(const import::Partition& partition) {
  const std::lock_guard lock(mutex_);
  for (auto& [number, subgraph] : subgraphs_) subgraph.partitions.erase(&partition);
}

TensorId Bindings::identify(const host::Tensor* tensor) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [number, subgraph] : subgraphs_) {
    if (subgraph.partitions.empty()) continue;
    const host::Tensor* const first = subgraph.context->tensors;
    if (!std::less()(tensor, first) && std::less()(tensor, first + subgraph.context->tensor_count))
      return {number, static_cast<int>(tensor - first)};
  }
  fail("the tensor is of no subgraph that runs on the delegate");
}

bool Bindings::Subgraph::check_bindable(int tensor) const {
  require(tensor >= 0 && std::cmp_less(tensor, context->tensor_count), "there is no tensor {}",
          tensor);
  if (const auto user = outside_users.find(tensor); user != outside_users.end())
    fail("tensor {} is also used by {}, which runs on the CPU", tensor, user->second);
  require(!context->tensors[tensor].is_variable, "tensor {} holds state, which the host keeps",
          tensor);
  bool is_read = false;
  bool is_written = false;
  for (const import::Partition* partition : partitions) {
    is_written = is_written || std::ranges::count(partition->outputs(), tensor) > 0;
    for (const import::Partition::Input& input : partition->inputs()) {
      if (input.tensor != tensor) continue;
      require(!input.decides_shapes, "tensor {} decides a shape, so the CPU reads it", tensor);
      is_read = true;
    }
  }
  require(is_read || is_written, "tensor {} is not an input or output of the delegated ops",
          tensor);
  return is_written;
}

void Bindings::bind(TensorId tensor, const Binding& binding) {
  const std::lock_guard lock(mutex_);
  const auto found = subgraphs_.find(tensor.subgraph);
  require(found != subgraphs_.end() && !found->second.partitions.empty(),
          "no op of subgraph {} runs on the delegate; apply it to an interpreter and allocate the "
          "tensors first",
          tensor.subgraph);
  Subgraph& subgraph = found->second;
  const bool is_written = subgraph.check_bindable(tensor.index);
  const Backend backend = device_->info().backend;
  require(binding.buffer.backend == backend, "the buffer is for {}, and the delegate runs on {}",
          name_of(binding.buffer.backend), name_of(backend));
  const host::Tensor& own = subgraph.context->tensors[tensor.index];
  require(binding.type.value_or(own.type) == own.type, "tensor {} is {}, and its buffer {}",
          tensor.index, describe_type(own.type), describe_type(binding.type.value_or(own.type)));
  // Only a call tells the size of a dynamic tensor.
  if (own.allocation != host::Allocation::Dynamic) check_size(tensor.index, own, binding);
  require(binding.buffer.handle != 0, "the buffer is null");
  device_->check(binding.buffer, is_written);
  (subgraph.bound[tensor.index] = binding).buffer.serial = next_serial();
  ++version_;
}

void Bindings::unbind(TensorId tensor) {
  const std::lock_guard lock(mutex_);
  if (const auto found = subgraphs_.find(tensor.subgraph); found != subgraphs_.end())
    version_ += found->second.bound.erase(tensor.index);
}

void Bindings::Subgraph::check_unshared(int output, std::optional<int> updated) const {
  const Buffer& buffer = bound.at(output).buffer;
  for (const auto& [tensor, binding] : bound) {
    const auto is_reader = [&](const import::Partition* one) { return reads(*one, tensor); };
    const bool is_in_place = tensor == updated && binding.buffer.handle == buffer.handle &&
                             std::ranges::count_if(partitions, is_reader) == 1;
    require(tensor == output || is_in_place || !share_memory(buffer, binding.buffer),
            "the buffer of tensor {}, which is written, overlaps that of tensor {}", output,
            tensor);
  }
}

BoundBuffers Bindings::buffers_for(const host::Context& context, const import::Partition& partition,
                                   std::span<const Plan::Update> updates) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(
      subgraphs_, [&](const auto& entry) { return entry.second.partitions.contains(&partition); });
  BoundBuffers buffers;
  const auto add = [&](int tensor) {
    std::optional<Buffer>& buffer = buffers.emplace_back();
    if (found == subgraphs_.end() || !found->second.bound.contains(tensor)) return false;
    // After a resize the host may have partitioned the graph differently.
    found->second.check_bindable(tensor);
    check_size(tensor, context.tensors[tensor], found->second.bound.at(tensor));
    buffer = found->second.bound.at(tensor).buffer;
    return true;
  };
  for (const import::Partition::Input& input : partition.inputs()) add(input.tensor);
  buffers.resize(buffers.size() + partition.variables().read.size());
  for (size_t i = 0; i < partition.outputs().size(); ++i) {
    if (!add(partition.outputs()[i])) continue;
    const auto update = std::ranges::find(updates, i, &Plan::Update::output);
    found->second.check_unshared(
        partition.outputs()[i], update != updates.end() && update->input < partition.inputs().size()
                                    ? std::optional(partition.inputs()[update->input].tensor)
                                    : std::nullopt);
  }
  buffers.resize(buffers.size() + partition.variables().written.size());
  return buffers;
}

}  // namespace litejet
