#include "cache/plan_cache.h"

#include <link.h>

#include <array>

#include "base/error.h"
#include "base/parallel.h"
#include "cache/stored_plan.h"

// The linker defines it as the start of this library's image.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace litejet {
namespace {

/// Adds the library's notes. They hold its build ID, which changes with any kernel or pass.
void add_build(Hash& hash) {
  const auto* image = reinterpret_cast<const std::byte*>(&__ehdr_start);
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(image + __ehdr_start.e_phoff);
  for (const ElfW(Phdr) & segment : std::span(segments, __ehdr_start.e_phnum)) {
    if (segment.p_type == PT_NOTE) hash.add_bytes({image + segment.p_offset, segment.p_filesz});
  }
}

Hash full_key(Hash key, const Device& device) {
  add_build(key);
  const DeviceInfo& info = device.info();
  // The probe, or the caller who made the device, may have left some of these off.
  const Capabilities& can = device.capabilities();
  const std::array features{can.exact_arithmetic, can.rounds_halves, can.narrow_stores,
                            can.half_arithmetic,  can.byte_dot,      can.matrix_tiles};
  return key.add(info.backend)
      .add(info.name)
      .add(info.driver)
      .add(can.compute_units)
      .add(can.max_threads)
      .add(can.subgroup_size)
      .add_all(features);
}

/// A key stands for the same bytes on any device, but only within one build.
Hash file_key(const Slot& weights) {
  Hash key = weights.key;
  add_build(key);
  return key;
}

}  // namespace

std::set<Hash> PlanCache::use_weights(const Plan& plan) {
  const std::lock_guard lock(using_);
  for (const Slot& slot : plan.slots) {
    if (is_stored_apart(slot)) weights_in_use_.insert(file_key(slot));
  }
  return weights_in_use_;
}

std::unique_ptr<Executable> PlanCache::load(const Hash& key, Device& device,
                                            const std::function<void(Executable&)>& start) {
  try {
    const std::optional<SharedBytes> entry = store_.read_plan(full_key(key, device));
    if (!entry) return nullptr;
    StoredPlan stored = deserialize(*entry);
    for (Slot& slot : stored.plan.slots) {
      if (!is_stored_apart(slot)) continue;
      slot.pack = [this, file = file_key(slot)](std::span<std::byte> place) {
        require(store_.read_weights(file, place), "its weights {} are missing or damaged",
                file.hex());
      };
    }
    use_weights(stored.plan);
    // While these are held, the executable finds its weights on the device.
    std::vector<Share> weights;
    Programs programs;
    parallel_for(2, [&](size_t part) {
      if (part == 0) weights = share_weights(stored.plan, device);
      if (part == 1) programs = device.load(stored.plan.sources, stored.binaries);
    });
    auto executable =
        std::make_unique<Executable>(std::move(stored.plan), device, std::move(programs));
    start(*executable);
    return executable;
  } catch (const std::exception& error) {
    log_(LogLevel::Info, "a cache entry is of no use, and will be replaced: {}", error.what());
    return nullptr;
  }
}

void PlanCache::store_weights(const Slot& slot) const {
  const Hash file = file_key(slot);
  Bytes weights(static_cast<size_t>(slot.bytes));
  if (store_.read_weights(file, weights)) return;
  slot.pack(weights);
  store_.write(Store::Kind::Weights, file, weights);
}

void PlanCache::store(const Hash& key, Device& device, const Plan& plan, const Programs& programs) {
  try {
    const std::vector<Bytes> binaries = device.save(programs);
    const Bytes entry = serialize({plan, {binaries.begin(), binaries.end()}});
    store_.make_room(entry.size(), use_weights(plan));
    // The weights come first, so that whoever finds the entry finds them.
    parallel_for(plan.slots.size(), [&](size_t i) {
      if (is_stored_apart(plan.slots[i])) store_weights(plan.slots[i]);
    });
    store_.write(Store::Kind::Plan, full_key(key, device), entry);
  } catch (const std::exception& error) {
    if (!has_warned_.exchange(true))
      log_(LogLevel::Warning, "the start-up cache was not updated: {}", error.what());
  }
}

}  // namespace litejet
