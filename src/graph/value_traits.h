// What the graph tells of each node's values, going forwards from its inputs and constants.
#pragma once

#include "graph/intervals.h"

namespace litejet::graph {

/// How far a value is safe from cancelling to zero, and so from a large relative error.
enum class Steadiness : uint8_t {
  None,
  Magnitude,    ///< A square or an absolute value
  Norm,         ///< A sum of many of those, such as a variance
  Exponential,  ///< Or a sum of them
};

struct ValueTraits {
  Interval interval;
  /// A guess at the magnitude, where inputs and weighted sums count as 1. It is infinite where the
  /// range is stretched, as by a square or an exponential.
  double size = 1;
  Steadiness steadiness = Steadiness::None;
  bool is_static = false;  ///< It depends on no input
  /// It comes from an input, or has a large offset, with no weighted sum or normalisation since.
  /// So it may be a mask, an id or a count.
  bool is_raw = false;
  bool is_normaliser = false;  ///< The inverse of a norm, or of a sum of exponentials

  /// 16 bits hold it, with room both ways.
  bool is_modest() const { return size == 0 || (size >= 1 / kModest && size <= kModest); }
  /// Dividing by it, or taking its logarithm, amplifies no error.
  bool is_clear_of_zero() const { return is_static || interval.least_magnitude() >= 0.25; }

  static constexpr double kModest = 0x1p12;
};

std::vector<ValueTraits> find_value_traits(const Graph& graph);

}  // namespace litejet::graph
