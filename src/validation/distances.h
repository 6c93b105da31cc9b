// How far one output of one sample is from its golden.
#pragma once

#include "validation/value.h"

namespace litejet::validation {

using Numbers = std::vector<double>;

inline constexpr size_t kTopClasses = 5;

/// What an output's errors are measured in.
struct Measure {
  bool is_index = false;  ///< Its error is the share of elements that differ
  double step = 0;        ///< Each element may be off by this much for free
  double norm = 0;        ///< A sample's error is relative to its golden norm, or to this if larger
};

/// Without the differences that are free. What is not finite, and the same on both sides, is zero.
struct Pair {
  Pair(const Value& actual_value, const Value& golden_value, double step);

  Shape shape;
  Numbers actual;
  Numbers golden;
  bool is_comparable;
  size_t nans = 0;
  size_t infinities = 0;
};

/// A channel is the elements that share an index on one axis, whichever that is.
struct WorstChannel {
  size_t axis = 0;
  size_t index = 0;
  /// With allowances for a channel that is near zero, where rounding is all that there is.
  double error = 0;
  /// The largest of any channel, without those allowances.
  double bare_error = 0;
};

double norm_of(const Numbers& numbers);
double error_of(const Pair& pair, const Measure& measure);
WorstChannel worst_channel(const Pair& pair, const Measure& measure);
double cosine_of(const Pair& pair);

bool is_distribution(const Numbers& scores, double step);
double symmetric_kl_divergence(const Pair& pair, double step);
/// The share of the actual top classes that are golden top classes, or tie with one within `limit`.
double top_k_agreement(const Pair& pair, double limit);

}  // namespace litejet::validation
