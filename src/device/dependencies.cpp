#include "device/dependencies.h"

#include <algorithm>
#include <bitset>

namespace litejet {
namespace {

/// Dispatches further apart than this are always ordered, which keeps the search linear.
constexpr size_t kWindow = 16;

bool writes_what_other_touches(const Dispatch& writer, const Dispatch& other) {
  return std::ranges::any_of(writer.written, [&](size_t written) {
    return std::ranges::any_of(other.arguments, [&](const Region& region) {
      return region.overlaps(writer.arguments[written]);
    });
  });
}

/// One barrier serves until the next conflict.
void add_barriers(const std::vector<Dispatch>& dispatches, bool is_body, std::vector<bool>& needs) {
  const auto dependencies = find_dependencies(dispatches);
  size_t settled = 0;
  for (size_t i = 0; i < dispatches.size(); ++i) {
    const bool waits =
        dependencies[i].empty() ? is_body && i == 0 : dependencies[i].front() >= settled;
    if (waits) settled = i;
    if (dispatches[i].is_loop()) {
      add_barriers(dispatches[i].body, true, needs);
    } else {
      needs.push_back(waits);
    }
  }
}

}  // namespace

std::vector<std::vector<size_t>> find_dependencies(const std::vector<Dispatch>& dispatches) {
  std::vector<std::vector<size_t>> direct(dispatches.size());
  // Bit d: the dispatch d before is waited for, directly or not.
  std::vector<std::bitset<2 * kWindow + 1>> reached(dispatches.size());
  for (size_t i = 0; i < dispatches.size(); ++i) {
    reached[i][0] = true;
    for (size_t distance = 1; distance <= std::min(i, 2 * kWindow); ++distance) {
      const size_t earlier = i - distance;
      const bool must_wait = distance >= kWindow || dispatches[i].is_loop() ||
                             dispatches[earlier].is_loop() ||
                             writes_what_other_touches(dispatches[i], dispatches[earlier]) ||
                             writes_what_other_touches(dispatches[earlier], dispatches[i]);
      if (reached[i][distance] || !must_wait) continue;
      direct[i].push_back(earlier);
      reached[i] |= reached[earlier] << distance;
    }
  }
  return direct;
}

std::vector<bool> find_barriers(const std::vector<Dispatch>& dispatches) {
  std::vector<bool> needs;
  add_barriers(dispatches, false, needs);
  return needs;
}

}  // namespace litejet
