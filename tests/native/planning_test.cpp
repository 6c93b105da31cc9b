#include <gtest/gtest.h>

#include <random>
#include <set>

#include "device/dependencies.h"
#include "plan/arena.h"

namespace litejet {
namespace {

bool overlap(const Region& a, const Region& b) {
  return a.block == b.block && a.offset < b.end() && b.offset < a.end();
}

TEST(Arena, AChainTakesTwoBuffers) {
  std::vector<Lifetime> chain(50);
  for (size_t step = 0; step < chain.size(); ++step) chain[step] = {1024, step, step + 1};
  EXPECT_EQ(plan_arena(chain, 256, 1 << 20).block_bytes, std::vector<int64_t>{2048});
}

TEST(Arena, BuffersAliveTogetherNeverOverlap) {
  constexpr int64_t kBlockBytes = 12000;
  for (unsigned seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<Lifetime> lifetimes(60);
    for (Lifetime& lifetime : lifetimes) {
      const size_t first = random() % 40;
      lifetime = {static_cast<int64_t>(1 + random() % 5000), first, first + random() % 12};
    }
    const Arena arena = plan_arena(lifetimes, 256, kBlockBytes);
    for (size_t i = 0; i < lifetimes.size(); ++i) {
      const Region& region = arena.regions[i];
      ASSERT_EQ(region.offset % 256, 0);
      ASSERT_EQ(region.bytes, lifetimes[i].bytes);
      ASSERT_LE(region.end(), std::min(arena.block_bytes.at(region.block), kBlockBytes));
      for (size_t j = 0; j < i; ++j) {
        const bool together =
            lifetimes[i].first <= lifetimes[j].last && lifetimes[j].first <= lifetimes[i].last;
        ASSERT_FALSE(together && overlap(region, arena.regions[j]));
      }
    }
  }
}

Dispatch from_to(size_t read, size_t written) {
  return {.arguments = {{read, 0, 16}, {written, 0, 16}}, .written = {1}};
}

TEST(Dependencies, BranchesAreUnorderedAndEdgesAreNotRepeated) {
  const std::vector<Dispatch> dispatches{from_to(0, 1), from_to(1, 2), from_to(1, 3), from_to(4, 1),
                                         from_to(1, 5)};
  const std::vector<std::vector<size_t>> expected{{}, {0}, {0}, {2, 1}, {3}};
  EXPECT_EQ(find_dependencies(dispatches), expected);
}

TEST(Dependencies, EveryConflictIsOrdered) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<Dispatch> dispatches(120);
    for (Dispatch& dispatch : dispatches) dispatch = from_to(random() % 150, random() % 150);
    const auto direct = find_dependencies(dispatches);
    std::vector<std::set<size_t>> awaited(direct.size());
    for (size_t i = 0; i < direct.size(); ++i) {
      for (const size_t earlier : direct[i]) {
        awaited[i].insert(earlier);
        awaited[i].insert(awaited[earlier].begin(), awaited[earlier].end());
      }
      for (size_t j = 0; j < i; ++j) {
        const auto& later = dispatches[i].arguments;
        const auto& sooner = dispatches[j].arguments;
        const bool conflicts = overlap(later[1], sooner[0]) || overlap(later[1], sooner[1]) ||
                               overlap(later[0], sooner[1]);
        ASSERT_TRUE(!conflicts || awaited[i].contains(j)) << j << " before " << i;
      }
    }
  }
}

}  // namespace
}  // namespace litejet
