#include "media/scores.h"

#include <algorithm>
#include <cmath>

namespace litejet::media {

Summary summarize(const validation::Value& output) {
  constexpr size_t kValuesShown = 6;
  std::vector<double> values = real_numbers(output);
  Summary summary{.count = values.size()};
  summary.first_values.assign(values.begin(),
                              values.begin() + std::min(values.size(), kValuesShown));
  summary.nans = std::erase_if(values, [](double value) { return std::isnan(value); });
  summary.infinities = std::erase_if(values, [](double value) { return std::isinf(value); });
  if (values.empty()) return summary;
  summary.lowest = std::ranges::min(values);
  summary.highest = std::ranges::max(values);
  return summary;
}

std::vector<Score> best_scores(std::span<const double> scores, size_t most) {
  std::vector<Score> best;
  for (size_t i = 0; i < scores.size(); ++i) {
    if (!std::isnan(scores[i])) best.push_back({i, scores[i]});
  }
  std::ranges::stable_sort(best, std::greater(), &Score::value);
  best.resize(std::min(best.size(), most));
  return best;
}

std::vector<double> mean_of_rows(std::span<const double> scores, size_t width, double real_rows) {
  std::vector<double> means(width);
  for (size_t row = 0; row < scores.size() / width && static_cast<double>(row) < real_rows; ++row) {
    const double share = std::min(real_rows - static_cast<double>(row), 1.0) / real_rows;
    for (size_t i = 0; i < width; ++i) means[i] += share * scores[row * width + i];
  }
  return means;
}

}  // namespace litejet::media
