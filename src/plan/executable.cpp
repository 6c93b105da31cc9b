#include "plan/executable.h"

#include <algorithm>

#include "base/error.h"
#include "device/replay.h"
#include "plan/timing.h"

namespace litejet {
namespace {

constexpr size_t kVariantsKept = 4;

template <typename Key>
int64_t total(const std::map<Key, int64_t>& sizes) {
  int64_t sum = 0;
  for (const auto& [key, bytes] : sizes) sum += bytes;
  return sum;
}

}  // namespace

int64_t Holdings::all_bytes() const { return total(allocations) + mapped_bytes; }
int64_t Holdings::weight_bytes() const { return total(weights); }

Executable::Executable(Plan plan, Device& device, Programs programs)
    : plan_(std::move(plan)),
      device_(device),
      programs_(std::move(programs)),
      shares_(share_weights(plan_, device)),
      output_counts_(plan_.slots.size()),
      check_results_(plan_.checks.size()),
      routes_(plan_.positions()) {
  plan_.sources.clear();
  for (size_t i = 0; i < plan_.slots.size(); ++i) {
    plan_.slots[i].pack = nullptr;
    if (plan_.slots[i].kind == Slot::Kind::Alarm &&
        device.capabilities().max_host_write_bytes < kAlarmBytes)
      shares_[i].memory = device.allocate(kAlarmBytes, nullptr);
  }
  for (const Plan::Output& output : plan_.outputs) {
    if (!output.constant) ++output_counts_[output.slot];
  }
}

Route Executable::route_of(size_t position, const Place& place) const {
  const std::optional<size_t> slot = plan_.slot_at(position);
  if (!slot) {
    require(position < plan_.inputs.size() || !place.buffer,
            "a bound output is known before the call, so the device never computes it");
    return Route::None;
  }
  if (!place.buffer) return Route::Host;
  const bool is_whole = place.is_padded || plan_.slots[*slot].bytes % shader::kWidestAccess == 0;
  const bool is_aligned =
      !place.buffer->is_address() || place.buffer->handle % shader::kWidestAccess == 0;
  // Outputs that are always equal are computed once.
  return is_whole && is_aligned && output_counts_[*slot] <= 1 ? Route::Direct : Route::Copied;
}

Traffic Executable::route(std::span<const Place> places) {
  const size_t inputs = plan_.inputs.size();
  require(places.size() + check_results_.size() == routes_.size(), "a plan is for other tensors");
  for (size_t i = 0; i < routes_.size(); ++i)
    routes_[i] = route_of(i, i < places.size() ? places[i] : Place());
  for (const auto& [input, output] : plan_.updates) {
    if (routes_[input] == Route::Direct && routes_[inputs + output] == Route::Direct &&
        places[input].buffer.value().handle == places[inputs + output].buffer.value().handle)
      routes_[input] = Route::None;
  }
  inputs_.clear();
  outputs_.clear();
  bound_.clear();
  Traffic traffic;
  for (size_t i = 0; i < routes_.size(); ++i) {
    if (routes_[i] == Route::None) continue;
    const int64_t bytes = plan_.slots[plan_.slot_at(i).value()].bytes;
    if (routes_[i] != Route::Host) {
      bound_.push_back(places[i].buffer.value());
    } else if (i < inputs) {
      inputs_.push_back(places[i].host);
      traffic.to_device += bytes;
    } else if (i < places.size()) {
      outputs_.push_back(places[i].host);
      traffic.to_host += bytes;
    } else {
      outputs_.push_back(&check_results_[i - places.size()]);
    }
  }
  return traffic;
}

std::shared_ptr<Memory> Executable::get_scratch(int64_t bytes, const Allocations& taken) const {
  if (plan_.rules.poisons_scratch)
    return device_.allocate(bytes, Bytes(static_cast<size_t>(bytes), std::byte{0xFF}).data());
  std::shared_ptr<Memory> best;
  for (const Variant& other : variants_) {
    for (const std::shared_ptr<Memory>& memory : other.scratch) {
      const int64_t size = memory->buffer().bytes;
      if (size >= bytes && size <= 2 * bytes && (!best || size < best->buffer().bytes) &&
          std::ranges::count(taken, memory) == 0)
        best = memory;
    }
  }
  return best && !plan_.rules.isolates_slots ? best : device_.allocate(bytes, nullptr);
}

Executable::Variant& Executable::variant() {
  const std::lock_guard lock(listing_);
  const auto known = std::ranges::find(variants_, routes_, &Variant::routes);
  if (known != variants_.end()) {
    variants_.splice(variants_.begin(), variants_, known);
    return variants_.front();
  }
  // One that was expected and never came may hold a copy of every tensor.
  variants_.remove_if([](const Variant& other) { return !other.has_run; });
  if (variants_.size() == kVariantsKept) variants_.pop_back();
  Variant made{routes_};
  const auto add_scratch = [&](int64_t bytes) {
    return made.scratch.emplace_back(get_scratch(bytes, made.scratch))->buffer();
  };
  const Commands commands = lay_out_memory(
      plan_, {routes_, bound_, shares_, device_.capabilities().max_host_write_bytes, add_scratch});
  for (const Buffer& block : commands.blocks)
    made.mapped_bytes += block.handle == 0 ? block.bytes : 0;
  if (!commands.dispatches.empty()) made.recording = device_.record(commands, programs_);
  return variants_.emplace_front(std::move(made));
}

void Executable::expect_host_memory() {
  route(std::vector<Place>(routes_.size() - check_results_.size()));
  variant();
}

void Executable::rehearse() {
  int64_t largest = 0;
  for (size_t i = 0; i < routes_.size(); ++i) {
    if (const auto slot = plan_.slot_at(i)) largest = std::max(largest, plan_.slots[*slot].bytes);
  }
  Bytes zeros(static_cast<size_t>(largest));
  route(std::vector(routes_.size() - check_results_.size(), Place{zeros.data()}));
  if (const auto& recording = variant().recording)
    recording->run({.inputs = inputs_, .outputs = outputs_, .is_rehearsal = true});
}

bool Executable::run(std::span<const Place> places, Wait wait, Traffic& traffic) {
  const Traffic crossing = route(places);
  Variant& current = variant();
  current.has_run = true;
  traffic.to_device += crossing.to_device;
  if (current.recording && !current.recording->run({inputs_, outputs_, bound_, wait})) return false;
  traffic.to_host += crossing.to_host;
  for (size_t i = 0; i < plan_.outputs.size(); ++i) {
    const std::optional<SharedBytes>& constant = plan_.outputs[i].constant;
    if (!constant) continue;
    const size_t position = plan_.inputs.size() + i;
    void* const target = position < places.size() ? places[position].host
                                                  : &check_results_[position - places.size()];
    std::ranges::copy(constant->view, static_cast<std::byte*>(target));
  }
  for (size_t i = 0; i < check_results_.size(); ++i) {
    if (check_results_[i] == 0) throw FailedCheck(plan_.checks[i]);
  }
  return true;
}

std::vector<double> Executable::profile() const {
  int64_t weight_bytes = 0;
  for (const Slot& slot : plan_.slots)
    weight_bytes += slot.kind == Slot::Kind::Weights ? slot.bytes : 0;
  DispatchTimer timer(device_, weight_bytes);
  std::vector<double> times;
  for (const Dispatch* kernel : kernels_of(plan_.dispatches)) {
    std::vector<size_t> weights;
    for (size_t i = 0; i < kernel->arguments.size(); ++i) {
      if (plan_.slots[kernel->arguments[i].block].kind == Slot::Kind::Weights) weights.push_back(i);
    }
    times.push_back(timer.time(*kernel, weights, programs_[kernel->program]));
  }
  return times;
}

void Executable::add_to(Holdings& holdings) const {
  const auto add = [&](const std::shared_ptr<Memory>& memory) {
    if (memory) holdings.allocations[memory->buffer().serial] = memory->buffer().bytes;
  };
  for (size_t i = 0; i < shares_.size(); ++i) {
    const Slot& slot = plan_.slots[i];
    if (slot.kind == Slot::Kind::Weights) holdings.weights[slot.key] = slot.bytes;
    add(shares_[i].memory);
  }
  const std::lock_guard lock(listing_);
  for (const Variant& one : variants_) {
    std::ranges::for_each(one.scratch, add);
    holdings.mapped_bytes += one.mapped_bytes;
  }
}

}  // namespace litejet
