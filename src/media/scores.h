// Summaries of an output's numbers.
#pragma once

#include "validation/value.h"

namespace litejet::media {

struct Summary {
  size_t count = 0;
  size_t nans = 0;
  size_t infinities = 0;
  /// Of the finite values, if there are any.
  double lowest = 0;
  double highest = 0;
  std::vector<double> first_values;
};

Summary summarize(const validation::Value& output);

struct Score {
  size_t index = 0;
  double value = 0;
};

/// The highest first. NaN is left out.
std::vector<Score> best_scores(std::span<const double> scores, size_t most);

/// For rows of `width` scores that stand for equal spans of time, of which only the first
/// `real_rows` count. That need not be a whole number.
std::vector<double> mean_of_rows(std::span<const double> scores, size_t width, double real_rows);

}  // namespace litejet::media
