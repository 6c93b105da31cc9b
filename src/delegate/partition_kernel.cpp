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
      padding_(engine_->options().plan.debug.poison),
      state_(*engine_, partition_, std::move(variables)) {
  const Options& options = engine_->options();
  if (options.cache || !options.is_dynamic) fingerprint_ = partition_.fingerprint();
  plans_ = engine_->plans_for(fingerprint_);
  engine_->bindings().add_partition(context, partition_);
}

PartitionKernel::~PartitionKernel() {
  engine_->bindings().remove_partition(partition_);
  engine_->note_plan(this, nullptr);
  if (!engine_->options().is_dynamic) engine_->retire(fingerprint_, std::move(plans_));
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
                         input.decides_shapes ? std::optional(bytes_of(tensor)) : std::nullopt,
                         tensor.allocation == host::Allocation::KnownAtPrepare});
  }
  state_.add_to(arguments);
  return arguments;
}

void PartitionKernel::choose_plan(host::Context& context, const Hash& inputs, bool must_be_exact) {
  chosen_ = {};
  if (precision_ != engine_->precision()) {
    precision_ = engine_->precision();
    plans_->drop_plans();
  }
  const std::vector<int>& outputs = partition_.outputs();
  const bool is_read_early = std::ranges::any_of(outputs, [&](int output) {
    return context.tensors[output].allocation == host::Allocation::KnownAtPrepare;
  });
  ChosenPlan chosen = plans_->choose(
      {.engine = *engine_,
       .partition = partition_,
       .key = Hash(fingerprint_).add(precision_),
       .precision = precision_,
       .arguments = arguments(context),
       .expects_host_memory = places_.expects_host_memory(),
       .must_be_exact = must_be_exact || is_read_early || places_.has_bound_buffers(),
       .needs_shapes = !specializes_late_ && !partition_.has_live_outputs()});
  const import::VariableFlow& variables = partition_.variables();
  padding_.set_plan(chosen, partition_.inputs().size() + variables.read.size(),
                    outputs.size() + variables.written.size());
  chosen_ = std::move(chosen);
  chosen_for_ = plan_key(inputs);
  engine_->note_plan(this, &chosen_.plan());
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

void PartitionKernel::resize_outputs(host::Context& context, bool is_in_call) {
  for (size_t i = 0; i < partition_.outputs().size(); ++i) {
    host::Tensor& tensor = context.tensors[partition_.outputs()[i]];
    if (padding_.is_live(i)) {
      make_dynamic(tensor);
      continue;
    }
    const Shape shape = padding_.shape_of(i);
    const std::optional<SharedBytes>& constant = chosen_.plan().outputs[i].constant;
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
  places_.note_plan(context);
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
    choose_plan(context, prepared_for_, false);
    resize_outputs(context, false);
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
  state_.commit(chosen_.plan(), traffic);
  plans_->note_call(chosen_);
  places_.note_written();
  engine_->note_traffic(this, &context, traffic);
}

bool PartitionKernel::try_run(host::Context& context, Traffic& traffic) {
  const Hash inputs = specializes_late_ ? key_for(context) : prepared_for_;
  // There is no plan if making one failed in an earlier call.
  const bool is_stale =
      !chosen_.executable || precision_ != engine_->precision() || chosen_for_ != plan_key(inputs);
  if (is_stale) choose_plan(context, inputs, false);
  if (is_stale || specializes_late_) resize_outputs(context, true);
  if (run_chosen(context, traffic)) return true;
  if (!chosen_.is_padded()) return false;
  choose_plan(context, inputs, true);
  resize_outputs(context, true);
  return run_chosen(context, traffic);
}

bool PartitionKernel::run_chosen(host::Context& context, Traffic& traffic) {
  const std::span<Place> places = places_.find(context, chosen_.plan(), padding_, traffic);
  for (size_t position = 0; chosen_.is_padded() && position < places.size(); ++position) {
    if (padding_.is_padded(position) && places[position].buffer) return false;
  }
  state_.place(chosen_.plan(), places);
  try {
    if (!chosen_.executable->run(padding_.enter(places), engine_->options().wait, traffic))
      return false;
  } catch (const FailedCheck&) {
    // A shape operand may have a value that only an exact plan takes, such as a size of -1.
    if (chosen_.is_padded() && !partition_.shape_sources().operands.empty()) return false;
    throw;
  }
  const size_t first_output = partition_.inputs().size() + partition_.variables().read.size();
  for (size_t i = 0; i < partition_.outputs().size(); ++i) {
    if (!padding_.is_padded(first_output + i)) continue;
    if (!padding_.is_live(i)) {
      padding_.copy_output(i, places[first_output + i].host);
      continue;
    }
    resize_output(context, i, padding_.shape_of(i));
    padding_.copy_output(i, context.tensors[partition_.outputs()[i]].data);
  }
  return true;
}

}  // namespace litejet
