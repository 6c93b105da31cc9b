#include "delegate/partition_kernel.h"

#include <algorithm>
#include <utility>

#include "host/int_array.h"

namespace litejet {
namespace {

std::span<const int> dims_of(const host::Tensor& tensor) {
  return tensor.dims != nullptr ? tensor.dims->items() : std::span<const int>();
}

ByteView bytes_of(const host::Tensor& tensor) {
  require(tensor.data != nullptr || tensor.bytes == 0,
          "a tensor has no memory; allocate the tensors first");
  return {static_cast<const std::byte*>(tensor.data), tensor.bytes};
}

/// The host then lets it be resized during a call.
void make_dynamic(host::Tensor& tensor) {
  if (tensor.is_variable || tensor.allocation == host::Allocation::Dynamic) return;
  // Memory from the host's arena is not the tensor's to keep.
  if (tensor.allocation != host::Allocation::KnownAtPrepare) tensor.data = nullptr;
  tensor.allocation = host::Allocation::Dynamic;
}

}  // namespace

PartitionKernel::PartitionKernel(std::shared_ptr<Engine> engine, const host::Context& context,
                                 import::Partition partition, std::shared_ptr<Variables> variables,
                                 std::function<void()> on_waking)
    : engine_(std::move(engine)),
      partition_(std::move(partition)),
      on_waking_(std::move(on_waking)),
      precision_(engine_->precision()),
      places_(*engine_, partition_),
      state_(*engine_, partition_, std::move(variables)) {
  const Options& options = engine_->options();
  if (options.cache || !options.is_dynamic) fingerprint_ = partition_.fingerprint();
  engine_->bindings().add_partition(context, partition_);
}

PartitionKernel::~PartitionKernel() {
  engine_->bindings().remove_partition(partition_);
  engine_->note_plan(this, nullptr);
  if (!engine_->options().is_dynamic) engine_->retire(std::move(plans_));
}

Hash PartitionKernel::key_for(const host::Context& context) const {
  Hash key = fingerprint_;
  for (const import::Partition::Input& input : partition_.inputs()) {
    const host::Tensor& tensor = context.tensors[input.tensor];
    key.add_all(dims_of(tensor));
    if (input.decides_shapes) key.add_bytes(bytes_of(tensor));
  }
  return key;
}

Hash PartitionKernel::plan_key(Hash inputs) const {
  state_.add_to(inputs.add(precision_));
  return inputs;
}

std::vector<import::Argument> PartitionKernel::arguments(const host::Context& context) const {
  std::vector<import::Argument> arguments;
  for (const import::Partition::Input& input : partition_.inputs()) {
    const host::Tensor& tensor = context.tensors[input.tensor];
    arguments.push_back({host::to_vector<int64_t>(tensor.dims),
                         input.decides_shapes ? std::optional(bytes_of(tensor)) : std::nullopt});
  }
  state_.add_to(arguments);
  return arguments;
}

void PartitionKernel::specialize(host::Context& context, bool is_in_call) {
  if (precision_ != engine_->precision()) {
    precision_ = engine_->precision();
    plans_.clear();
  }
  const Hash key = plan_key(key_for(context));
  const auto known = std::ranges::find(plans_, key, &Specialization::key);
  if (known != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, known);
  } else {
    if (plans_.size() == kPlansKept) plans_.pop_back();
    plans_.push_front({key, engine_->build(partition_, arguments(context), precision_, key,
                                           places_.expects_host_memory())});
  }
  const Plan& plan = plans_.front().executable->plan();
  engine_->note_plan(this, &plan);
  resize_outputs(context, plan, is_in_call);
  places_.note_plan(context);
}

void PartitionKernel::resize_output(host::Context& context, size_t i, const Shape& shape) const {
  host::Tensor& tensor = context.tensors[partition_.outputs()[i]];
  require(std::ranges::all_of(shape, [](int64_t size) { return size <= INT32_MAX; }),
          "an output of shape {} is too large", describe(shape));
  const bool owns_memory = tensor.allocation == host::Allocation::Dynamic ||
                           tensor.allocation == host::Allocation::KnownAtPrepare;
  if (tensor.dims == nullptr || !std::ranges::equal(dims_of(tensor), shape) ||
      (owns_memory && tensor.data == nullptr)) {
    const host::Status status =
        context.resize_tensor(&context, &tensor, host::make_int_array(shape).release());
    require(status == host::Status::Ok, "the host could not resize an output to {}",
            describe(shape));
  }
}

void PartitionKernel::resize_outputs(host::Context& context, const Plan& plan,
                                     bool is_in_call) const {
  for (size_t i = 0; i < partition_.outputs().size(); ++i) {
    host::Tensor& tensor = context.tensors[partition_.outputs()[i]];
    if (is_live_output(plan, partition_.outputs().size() + partition_.variables().written.size(),
                       i)) {
      make_dynamic(tensor);
      continue;
    }
    const auto& [shape, constant, slot] = plan.outputs[i];
    // A variable has changed its shape since the host laid out its memory.
    if (is_in_call && !std::ranges::equal(dims_of(tensor), shape)) {
      if (tensor.allocation == host::Allocation::Arena) make_dynamic(tensor);
      require(tensor.allocation == host::Allocation::Dynamic,
              "an output takes the shape {} during the call, and its memory is fixed",
              describe(shape));
    }
    resize_output(context, i, shape);
    // CPU ops read such a tensor while they prepare, before any call.
    if (constant && tensor.allocation == host::Allocation::KnownAtPrepare) {
      std::ranges::copy(constant->view, static_cast<std::byte*>(tensor.data));
    }
  }
}

void PartitionKernel::prepare(host::Context& context) {
  specializes_late_ =
      !state_.predict() ||
      std::ranges::any_of(partition_.inputs(), [&](const import::Partition::Input& input) {
        return input.decides_shapes &&
               context.tensors[input.tensor].allocation != host::Allocation::KnownAtPrepare;
      });
  specializes_late_ = specializes_late_ || (on_waking_ && partition_.has_live_outputs());
  if (!specializes_late_) prepared_for_ = key_for(context);
  if (!specializes_late_ && on_waking_) {
    const graph::Graph graph = partition_.lower(arguments(context));
    for (size_t i = 0; i < partition_.outputs().size(); ++i)
      resize_output(context, i, graph[graph.outputs()[i]].shape);
    return;
  }
  if (!specializes_late_) {
    specialize(context, false);
    return;
  }
  for (const int output : partition_.outputs()) make_dynamic(context.tensors[output]);
}

void PartitionKernel::invoke(host::Context& context) {
  if (on_waking_) std::exchange(on_waking_, nullptr)();
  require(specializes_late_ || prepared_for_ == key_for(context),
          "an input was resized; allocate the tensors again");
  Traffic traffic;
  state_.begin_call(traffic);
  while (!try_run(context, traffic)) {
    require(precision_ != Precision::F32, "a float32 plan raised the alarm for 16-bit floats");
    engine_->note_overflow();
  }
  state_.commit(plans_.front().executable->plan(), traffic);
  places_.note_written();
  engine_->note_traffic(this, &context, traffic);
}

bool PartitionKernel::try_run(host::Context& context, Traffic& traffic) {
  // There is no plan if making the float32 one failed in an earlier call.
  if (specializes_late_ || plans_.empty() || precision_ != engine_->precision() ||
      plans_.front().key != plan_key(prepared_for_))
    specialize(context, true);
  Executable& executable = *plans_.front().executable;
  const Plan& plan = executable.plan();
  const std::span<Place> found = places_.find(context, plan, traffic);
  state_.place(plan, found);
  const std::span<const Place> places = padding_.enter(plan, found, plan.inputs.size());
  if (!executable.run(places, engine_->options().wait, traffic)) return false;
  for (size_t i = 0; i < partition_.outputs().size(); ++i) {
    const std::optional<Shape> shape = padding_.shape_of(i);
    if (!shape) continue;
    resize_output(context, i, *shape);
    padding_.copy_output(plan, i, context.tensors[partition_.outputs()[i]].data);
  }
  return true;
}

}  // namespace litejet
