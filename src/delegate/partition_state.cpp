#include "delegate/partition_state.h"

#include <algorithm>

#include "import/decomposition.h"

namespace litejet {
namespace {

int64_t padded(int64_t bytes) {
  return round_up(std::max<int64_t>(bytes, 1), shader::kWidestAccess);
}

const std::string& name_of(const import::Op& initialiser) {
  return initialiser.variable().value().name;
}

}  // namespace

PartitionState::PartitionState(Engine& engine, const import::Partition& partition,
                               std::shared_ptr<Variables> variables)
    : engine_(engine),
      partition_(partition),
      flow_(partition.variables()),
      variables_(std::move(variables)),
      shapes_(flow_.read.size()) {
  if (!variables_) return;
  const std::lock_guard lock(variables_->mutex);
  for (const auto& source : flow_.read) sources_.push_back(&variables_->values[source.use.name]);
  for (const auto& use : flow_.written) targets_.push_back({&variables_->values[use.name]});
}

bool PartitionState::predict() {
  std::map<std::string, Shape> initial;
  for (const auto& op : flow_.initialisers) {
    if (variables_->initialised.contains(name_of(*op))) continue;
    const import::Partition partition(op->bodies().front()->ops, {});
    PartitionState state(engine_, partition, variables_);
    if (!state.predict()) return false;
    std::vector<import::Argument> arguments;
    state.add_to(arguments);
    const graph::Graph graph = partition.lower(arguments);
    for (size_t i = 0; i < state.targets_.size(); ++i)
      initial[state.flow_.written[i].name] = graph[graph.outputs()[i]].shape;
  }
  for (size_t i = 0; i < sources_.size(); ++i) {
    const import::VariableUse& use = flow_.read[i].use;
    const bool is_known = initial.contains(use.name) || sources_[i]->type;
    // A read that gives no shape has the variable's.
    if (!is_known && use.shape.empty()) return false;
    shapes_[i] = initial.contains(use.name) ? initial[use.name]
                 : is_known                 ? sources_[i]->shape
                                            : use.shape;
  }
  return true;
}

void PartitionState::run_initialiser(const import::Op& op, Traffic& traffic) const {
  const import::Partition partition(op.bodies().front()->ops, {});
  PartitionState state(engine_, partition, variables_);
  state.begin_call(traffic);
  Hash key = partition.fingerprint().add("initialiser");
  std::vector<import::Argument> arguments;
  state.add_to(key);
  state.add_to(arguments);
  const auto executable = engine_.build(
      partition, [&] { return partition.lower(arguments); }, Precision::F32, key, false);
  std::vector<Place> places(state.sources_.size() + state.targets_.size());
  state.place(executable->plan(), places);
  require(executable->run(places, engine_.options().wait, traffic),
          "a float32 plan raised the alarm for 16-bit floats");
  state.commit(executable->plan(), traffic);
}

void PartitionState::begin_call(Traffic& traffic) {
  for (const auto& op : flow_.initialisers) {
    if (variables_->initialised.contains(name_of(*op))) continue;
    run_initialiser(*op, traffic);
    variables_->initialised.insert(name_of(*op));
  }
  for (size_t i = 0; i < sources_.size(); ++i) {
    const auto& [use, is_required] = flow_.read[i];
    Variable& variable = *sources_[i];
    require(variable.type || !is_required, "{} is read before it is assigned", use.name);
    require(variable.type.value_or(use.type) == use.type, "{} holds another type", use.name);
    shapes_[i] = variable.type ? variable.shape : use.shape;
    if (variable.type) continue;
    const Bytes zeros(static_cast<size_t>(padded(byte_count(use.type, element_count(use.shape)))));
    const std::lock_guard lock(variables_->mutex);
    variable.memory = variables_->device->allocate(std::ssize(zeros), zeros.data());
  }
}

void PartitionState::add_to(Hash& key) const {
  for (const Shape& shape : shapes_) key.add_all(shape);
}

void PartitionState::add_to(std::vector<import::Argument>& arguments) const {
  for (const Shape& shape : shapes_) arguments.push_back({shape});
}

bool PartitionState::can_write_in_place(const Plan& plan, size_t output,
                                        const Variable& variable) const {
  const bool can_fail =
      !plan.checks.empty() || std::ranges::count(plan.slots, Slot::Kind::Alarm, &Slot::kind) > 0;
  if (can_fail || !variable.memory ||
      variable.memory->buffer().bytes != padded(plan.slots[plan.outputs[output].slot].bytes))
    return false;
  const auto source = std::ranges::find(sources_, &variable);
  if (source == sources_.end()) return true;
  const size_t input = partition_.inputs().size() + static_cast<size_t>(source - sources_.begin());
  return !plan.inputs[input] || std::ranges::any_of(plan.updates, [&](const Plan::Update& update) {
    return update.input == input && update.output == output;
  });
}

Place PartitionState::place_in(std::shared_ptr<Memory>& memory, int64_t bytes) const {
  if (!memory || memory->buffer().bytes != padded(bytes)) {
    const std::lock_guard lock(variables_->mutex);
    memory = variables_->device->allocate(padded(bytes), nullptr);
  }
  return {.buffer = memory->buffer(), .is_padded = true};
}

void PartitionState::place(const Plan& plan, std::span<Place> places) {
  for (size_t i = 0; i < sources_.size(); ++i) {
    places[partition_.inputs().size() + i] = {.buffer = sources_[i]->memory->buffer(),
                                              .is_padded = true};
  }
  for (size_t i = 0; i < targets_.size(); ++i) {
    auto& [variable, constant, is_in_place] = targets_[i];
    const size_t output = partition_.outputs().size() + i;
    const Plan::Output& result = plan.outputs[output];
    const int64_t bytes = byte_count(flow_.written[i].type, element_count(result.shape));
    is_in_place = !result.constant && can_write_in_place(plan, output, *variable);
    Place& place = places[places.size() - targets_.size() + i];
    place = place_in(is_in_place ? variable->memory : variable->spare, bytes);
    if (!result.constant) continue;
    constant.resize(static_cast<size_t>(bytes));
    place = {constant.data()};
  }
}

void PartitionState::commit(const Plan& plan, Traffic& traffic) {
  if (targets_.empty()) return;
  const auto results = std::span(plan.outputs).subspan(partition_.outputs().size());
  for (size_t i = 0; i < targets_.size(); ++i) {
    const Target& target = targets_[i];
    if (!results[i].constant || target.constant.empty()) continue;
    target.variable->spare->write(target.constant);
    traffic.to_device += std::ssize(target.constant);
  }
  const std::lock_guard lock(variables_->mutex);
  for (size_t i = 0; i < targets_.size(); ++i) {
    Variable& variable = *targets_[i].variable;
    if (!targets_[i].is_in_place) std::swap(variable.memory, variable.spare);
    variable.type = flow_.written[i].type;
    variable.shape = results[i].shape;
  }
}

}  // namespace litejet
