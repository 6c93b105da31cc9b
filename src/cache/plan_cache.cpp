#include "cache/plan_cache.h"

#include <link.h>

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
  return key.add(info.backend)
      .add(info.name)
      .add(info.driver)
      .add(device.capabilities().compute_units);
}

}  // namespace

std::unique_ptr<Executable> PlanCache::load(const Hash& key, Device& device) const {
  try {
    const std::optional<SharedBytes> entry = store_.read(full_key(key, device));
    if (!entry) return nullptr;
    StoredPlan stored = deserialize(*entry);
    std::vector<ByteView> binaries;
    for (const SharedBytes& binary : stored.binaries) binaries.push_back(binary.view);
    Programs programs = device.load(stored.plan.sources, binaries);
    return std::make_unique<Executable>(std::move(stored.plan), device, std::move(programs));
  } catch (const std::exception& error) {
    log_(LogLevel::Info, "a cache entry is of no use, and will be replaced: {}", error.what());
    return nullptr;
  }
}

void PlanCache::store(const Hash& key, Device& device, const Plan& plan, const Programs& programs) {
  try {
    StoredPlan stored{plan, {}};
    for (Bytes& binary : device.save(programs))
      stored.binaries.push_back(SharedBytes::take(std::move(binary)));
    store_.write(full_key(key, device), serialize(std::move(stored)));
  } catch (const std::exception& error) {
    if (!has_warned_.exchange(true))
      log_(LogLevel::Warning, "the start-up cache was not updated: {}", error.what());
  }
}

}  // namespace litejet
