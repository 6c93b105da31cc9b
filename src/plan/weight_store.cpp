#include "plan/weight_store.h"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <new>
#include <tuple>

#include "base/parallel.h"

namespace litejet {
namespace {

/// Drivers round allocations up to pages of 2 MiB, so weights share blocks. One weight keeps its
/// whole block alive, so these are small.
constexpr int64_t kBlockBytes = int64_t{8} << 20;
/// Unrelated models often have a small weight in common, which must not hold on to large ones.
constexpr int64_t kSmallBytes = int64_t{16} << 10;
/// Of host memory, for weights on their way.
constexpr int64_t kWaveBytes = int64_t{64} << 20;
constexpr std::align_val_t kHugePage{size_t{2} << 20};

struct FreeHugePages {
  void operator()(std::byte* memory) const { operator delete(memory, kHugePage); }
};
using HugePages = std::unique_ptr<std::byte, FreeHugePages>;

/// With small pages, faults are much of a start from the cache. The system is free to refuse.
HugePages make_huge_pages(size_t bytes) {
  HugePages memory(static_cast<std::byte*>(operator new(bytes, kHugePage)));
  madvise(memory.get(), bytes, MADV_HUGEPAGE);
  return memory;
}

struct LiveWeights {
  /// Weights that a test has isolated are not shared with the others.
  using Key = std::tuple<const Device*, bool, Hash>;

  std::mutex mutex;
  std::map<Key, std::pair<std::weak_ptr<Memory>, int64_t>> places;
};

struct Block {
  std::vector<size_t> slots;
  int64_t bytes = 0;
};

/// Sets the offset of each of the `missing` slots.
std::vector<Block> arrange(const Plan& plan, std::vector<size_t> missing,
                           std::vector<Share>& shares) {
  const auto is_small = [&](size_t slot) { return plan.slots[slot].bytes <= kSmallBytes; };
  std::ranges::stable_sort(missing, {}, is_small);
  const int64_t most =
      plan.rules.isolates_slots ? 0 : std::min(kBlockBytes, plan.rules.max_block_bytes);
  std::vector<Block> blocks;
  for (const size_t slot : missing) {
    const int64_t bytes = plan.slots[slot].padded_bytes();
    if (blocks.empty() || is_small(blocks.back().slots[0]) != is_small(slot) ||
        round_up(blocks.back().bytes, plan.rules.alignment) + bytes > most)
      blocks.emplace_back();
    shares[slot].offset = round_up(blocks.back().bytes, plan.rules.alignment);
    blocks.back().slots.push_back(slot);
    blocks.back().bytes = shares[slot].offset + bytes;
  }
  return blocks;
}

void upload(const Plan& plan, std::span<const Block> blocks, Device& device,
            std::vector<Share>& shares) {
  std::vector<HugePages> contents;
  std::vector<std::pair<size_t, std::byte*>> targets;
  for (const Block& block : blocks) {
    contents.push_back(make_huge_pages(static_cast<size_t>(block.bytes)));
    for (const size_t slot : block.slots)
      targets.emplace_back(slot, contents.back().get() + shares[slot].offset);
  }
  parallel_for(targets.size(), [&](size_t i) {
    const Slot& slot = plan.slots[targets[i].first];
    slot.pack({targets[i].second, static_cast<size_t>(slot.bytes)});
    std::fill_n(targets[i].second + slot.bytes, slot.padded_bytes() - slot.bytes, std::byte{});
  });
  for (size_t i = 0; i < blocks.size(); ++i) {
    const std::shared_ptr<Memory> memory = device.allocate(blocks[i].bytes, contents[i].get());
    for (const size_t slot : blocks[i].slots) shares[slot].memory = memory;
  }
}

}  // namespace

std::vector<Share> share_weights(const Plan& plan, Device& device) {
  // Never destroyed: a delegate may still be in use while the process exits.
  static auto* const live = new LiveWeights;
  const auto key = [&](size_t slot) {
    return LiveWeights::Key(&device, plan.rules.isolates_slots, plan.slots[slot].key);
  };
  // Held throughout, so that threads which load one model together make one copy.
  const std::lock_guard lock(live->mutex);
  std::erase_if(live->places, [](const auto& entry) { return entry.second.first.expired(); });

  std::vector<Share> shares(plan.slots.size());
  std::vector<size_t> missing;
  for (size_t slot = 0; slot < shares.size(); ++slot) {
    if (plan.slots[slot].kind != Slot::Kind::Weights) continue;
    const auto& [memory, offset] = live->places[key(slot)];
    shares[slot] = {memory.lock(), offset};
    if (!shares[slot].memory) missing.push_back(slot);
  }
  const std::vector<Block> blocks = arrange(plan, missing, shares);
  for (auto first = blocks.begin(); first != blocks.end();) {
    auto end = first;
    for (int64_t bytes = 0; end != blocks.end() && bytes < kWaveBytes; ++end) bytes += end->bytes;
    upload(plan, {first, end}, device, shares);
    first = end;
  }
  for (const size_t slot : missing)
    live->places[key(slot)] = {shares[slot].memory, shares[slot].offset};
  return shares;
}

}  // namespace litejet
