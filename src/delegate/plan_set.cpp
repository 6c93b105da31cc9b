#include "delegate/plan_set.h"

#include <algorithm>

namespace litejet {
namespace {

/// By then padding has cost about as much time as a plan takes to build.
constexpr int64_t kCallsForExactPlan = 2000;
constexpr size_t kMaxKeysRemembered = 4096;

}  // namespace

const PlanSet::Entry* PlanSet::find(const Hash& key) {
  const auto known = std::ranges::find(plans_, key, &Entry::key);
  if (known == plans_.end()) return nullptr;
  plans_.splice(plans_.begin(), plans_, known);
  return &plans_.front();
}

const PlanSet::Entry& PlanSet::add(const Request& request, Entry entry,
                                   const std::function<graph::Graph()>& lower) {
  if (plans_.size() == kPlansKept) plans_.pop_back();
  entry.executable = request.engine.build(request.partition, lower, request.precision, entry.key,
                                          request.expects_host_memory);
  return plans_.emplace_front(std::move(entry));
}

ChosenPlan PlanSet::choose(const Request& request) {
  const import::Partition& partition = request.partition;
  const Hash arguments_key = partition.key_of(request.arguments);
  history_.note(arguments_key, std::span(request.arguments).first(partition.inputs().size()));
  const Hash key = Hash(request.key).add(arguments_key);
  if (calls_.size() >= kMaxKeysRemembered) calls_.clear();
  if (impossible_.size() >= kMaxKeysRemembered) impossible_.clear();

  const Entry* exact = find(key);
  if (exact == nullptr && !request.must_be_exact && history_.keeps_changing() &&
      calls_[key] < kCallsForExactPlan) {
    if (std::optional<ChosenPlan> padded = choose_padded(request, key)) return std::move(*padded);
  }
  if (exact == nullptr)
    exact = &add(request, {key}, [&] { return partition.lower(request.arguments); });
  return {exact->executable, key};
}

std::optional<ChosenPlan> PlanSet::choose_padded(const Request& request, const Hash& exact_key) {
  const import::Partition& partition = request.partition;
  auto [capacities, lengths] =
      history_.fit(std::span(request.arguments).first(partition.inputs().size()));
  const bool has_operands = !partition.shape_sources().operands.empty();
  // A run that fails on such an operand is made again, which would advance an op's state twice.
  const auto has_state = [](const auto& op) { return !op->updated().empty(); };
  if (has_operands ? std::ranges::any_of(partition.ops(), has_state) : lengths.empty())
    return std::nullopt;
  ChosenPlan chosen{.exact_key = exact_key, .lengths = std::move(lengths)};
  if (chosen.lengths.empty()) chosen.lengths.push_back(0);
  for (const import::Argument& argument : request.arguments)
    chosen.input_shapes.push_back(argument.shape);
  chosen.input_capacities = chosen.input_shapes;
  for (const auto& [input, axis, length] : capacities.axes)
    chosen.input_capacities[input][axis] = capacities.lengths[length].most;
  Hash key = Hash(request.key).add("padded").add_all(capacities.lengths).add_all(capacities.axes);
  for (const Shape& shape : chosen.input_capacities) key.add_all(shape);
  if (impossible_.contains(key)) return std::nullopt;

  const auto suits = [&](const import::LengthRules& rules) {
    auto shapes = rules.shapes_for(chosen.lengths);
    if (!shapes) return false;
    chosen.output_shapes = std::move(*shapes);
    return !request.needs_shapes ||
           std::ranges::count(chosen.output_shapes, std::optional<Shape>()) == 0;
  };
  const Entry* entry = find(key);
  if (entry != nullptr && !suits(*entry->rules)) return std::nullopt;
  try {
    if (entry == nullptr) {
      import::LoweredPartition lowered = partition.lower(request.arguments, capacities);
      if (!suits(*lowered.rules)) return std::nullopt;
      entry = &add(request, {.key = key, .rules = lowered.rules},
                   [&] { return std::move(lowered.graph); });
    }
  } catch (const Error& error) {
    request.engine.log()(LogLevel::Info, "each length needs a plan of its own: {}", error.what());
    impossible_.insert(key);
    return std::nullopt;
  }
  chosen.executable = entry->executable;
  return chosen;
}

void PlanSet::note_call(const ChosenPlan& chosen) {
  if (chosen.is_padded()) ++calls_[chosen.exact_key];
}

}  // namespace litejet
