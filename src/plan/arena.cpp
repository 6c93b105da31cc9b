#include "plan/arena.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/integers.h"

namespace litejet {

Arena plan_arena(const std::vector<Lifetime>& lifetimes, int64_t alignment,
                 int64_t max_block_bytes) {
  std::vector<size_t> order(lifetimes.size());
  std::iota(order.begin(), order.end(), 0);
  // Among equals, the order of birth wastes nothing.
  std::ranges::stable_sort(
      order, {}, [&](size_t i) { return std::pair(-lifetimes[i].bytes, lifetimes[i].first); });

  Arena arena{.regions = std::vector<Region>(lifetimes.size())};
  std::vector<std::vector<size_t>> live_at;
  for (const size_t index : order) {
    const Lifetime& lifetime = lifetimes[index];
    live_at.resize(std::max(live_at.size(), lifetime.last + 1));
    std::vector<Region> taken;
    for (size_t step = lifetime.first; step <= lifetime.last; ++step) {
      for (const size_t other : live_at[step]) {
        // Once each: at the first step that the two share.
        if (step == std::max(lifetime.first, lifetimes[other].first))
          taken.push_back(arena.regions[other]);
      }
      live_at[step].push_back(index);
    }
    std::ranges::sort(taken, {},
                      [](const Region& region) { return std::tie(region.block, region.offset); });

    Region place{.bytes = lifetime.bytes};
    for (const Region& other : taken) {
      if (other.block < place.block) continue;
      if (other.block > place.block || other.offset >= place.offset + place.bytes) break;
      place.offset = std::max(place.offset, round_up(other.offset + other.bytes, alignment));
      if (place.offset + place.bytes > max_block_bytes) place = {place.block + 1, 0, place.bytes};
    }
    arena.regions[index] = place;
    arena.block_bytes.resize(std::max(arena.block_bytes.size(), place.block + 1));
    arena.block_bytes[place.block] =
        std::max(arena.block_bytes[place.block], place.offset + place.bytes);
  }
  return arena;
}

}  // namespace litejet
