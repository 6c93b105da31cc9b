#include "device/cuda/prefetch.h"

#include <algorithm>

#include "shader/print.h"

namespace litejet::cuda {
namespace {

constexpr int64_t kLeastBytes = 64 << 10;
/// More would outlast a short kernel, and delay the loads of the next.
constexpr int64_t kMostBytes = 4 << 20;
constexpr int64_t kMostBytesOfOneGroup = 64 << 10;
/// What is fetched earlier than this tends to be evicted before its use.
constexpr int64_t kDispatchesAhead = 4;
/// A dispatch with fewer work groups than its result has of these only updates it.
constexpr int64_t kMostWrittenByOneGroup = 32 << 10;

struct Read {
  size_t dispatch = 0;
  Region region;
  int64_t fetched = 0;
};

/// Results are left out: they are in the cache already.
std::vector<Read> large_reads(const std::vector<Dispatch>& dispatches) {
  std::vector<Read> reads;
  std::vector<Region> results;
  for (size_t i = 0; i < dispatches.size(); ++i) {
    const Dispatch& dispatch = dispatches[i];
    for (size_t argument = 0; argument < dispatch.arguments.size(); ++argument) {
      const Region& region = dispatch.arguments[argument];
      if (region.bytes < kLeastBytes || dispatch.is_loop()) continue;
      const bool is_result = std::ranges::any_of(
          results, [&](const Region& result) { return result.overlaps(region); });
      if (std::ranges::count(dispatch.written, argument) == 0) {
        if (!is_result) reads.push_back({i, region});
      } else if (dispatch.groups * kMostWrittenByOneGroup >= region.bytes &&
                 std::ranges::count(results, region) == 0) {
        results.push_back(region);
      }
    }
  }
  return reads;
}

std::vector<Region> take(std::span<Read> coming, int64_t most, int64_t most_ahead) {
  std::vector<Region> taken;
  for (Read& read : coming) {
    most_ahead -= read.fetched;
    const int64_t room = std::min(most, most_ahead);
    if (room < kLeastBytes || taken.size() == shader::kPrefetches) break;
    const int64_t bytes = std::min(room, read.region.bytes - read.fetched);
    if (bytes < kLeastBytes / 2) continue;
    taken.push_back({read.region.block, read.region.offset + read.fetched, bytes});
    read.fetched += bytes;
    most -= bytes;
    most_ahead -= bytes;
  }
  return taken;
}

}  // namespace

std::vector<std::vector<Region>> plan_prefetches(const std::vector<Dispatch>& dispatches,
                                                 int64_t cache_bytes) {
  std::vector<std::vector<Region>> prefetches(dispatches.size());
  std::vector<Read> reads = large_reads(dispatches);
  int64_t total = 0;
  for (const Read& read : reads) total += read.region.bytes;
  if (total <= cache_bytes) return prefetches;
  const int64_t share = std::min(kMostBytes, total / std::ssize(dispatches));
  std::span<Read> coming = reads;
  for (size_t i = 0; i < dispatches.size(); ++i) {
    while (!coming.empty() && coming.front().dispatch < i) coming = coming.subspan(1);
    prefetches[i] = take(coming, std::min(share, dispatches[i].groups * kMostBytesOfOneGroup),
                         kDispatchesAhead * share);
  }
  return prefetches;
}

}  // namespace litejet::cuda
