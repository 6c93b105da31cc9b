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

Interval operator*(Interval a, Interval b);
/// Of integers, rounded towards zero.
Interval whole_quotient(Interval a, Interval divisor);

std::vector<Interval> find_intervals(const Graph& graph);
/// Of one node of integers, from the integer arithmetic that leads to it.
Interval interval_of(const Graph& graph, NodeId id);

}  // namespace litejet::graph
