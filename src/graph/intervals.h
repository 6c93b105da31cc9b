// Bounds on each node's values that hold for every input. NaN is left out.
#pragma once

#include <algorithm>
#include <cmath>

#include "graph/graph.h"

namespace litejet::graph {

struct Interval {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  double largest_magnitude() const { return std::max(-low, high); }
  double least_magnitude() const { return std::max({low, -high, 0.0}); }
};

std::vector<Interval> find_intervals(const Graph& graph);

}  // namespace litejet::graph
