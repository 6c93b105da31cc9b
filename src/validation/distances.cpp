#include "validation/distances.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

namespace litejet::validation {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// With fewer numbers than this, a channel may be small by chance.
constexpr double kFewNumbers = 16;
/// A channel counts as at least this share of the whole output's size, and this many steps.
constexpr double kLeastShare = 1e-3;
constexpr double kLeastSteps = 16;

double dot(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double loss_at(const Pair& pair, size_t position, const Measure& measure) {
  const double difference = pair.actual[position] - pair.golden[position];
  return measure.is_index ? static_cast<double>(difference != 0) : difference * difference;
}

struct ChannelSums {
  double loss = 0;
  double squares = 0;  ///< Of the golden
  double nonzeros = 0;
};

std::vector<ChannelSums> sums_along(const Pair& pair, size_t axis, const Measure& measure) {
  const Shape inner(pair.shape.begin() + static_cast<int>(axis) + 1, pair.shape.end());
  const size_t run = element_count(inner);
  std::vector<ChannelSums> channels(pair.shape[axis]);
  for (size_t i = 0; i < pair.golden.size();) {
    for (ChannelSums& channel : channels) {
      for (const size_t end = i + run; i < end; ++i) {
        channel.loss += loss_at(pair, i, measure);
        channel.squares += pair.golden[i] * pair.golden[i];
        channel.nonzeros += static_cast<double>(pair.golden[i] != 0);
      }
    }
  }
  return channels;
}

/// Of the channels that are not all zero.
double median_norm(const std::vector<ChannelSums>& channels) {
  Numbers squares;
  for (const ChannelSums& channel : channels) {
    if (channel.squares > 0) squares.push_back(channel.squares);
  }
  std::ranges::sort(squares);
  return squares.empty() ? 0 : std::sqrt(squares[squares.size() / 2]);
}

}  // namespace

Pair::Pair(const Value& actual_value, const Value& golden_value, double step)
    : shape(golden_value.shape),
      actual(real_numbers(actual_value)),
      golden(real_numbers(golden_value)),
      is_comparable(actual_value.shape == shape && actual.size() == golden.size()) {
  const ElementType& type = element_type(golden_value);
  const bool exceeds_doubles = type.kind != 'f' && type.size == sizeof(double);
  for (size_t i = 0; is_comparable && i < actual.size(); ++i) {
    double& a = actual[i];
    double& g = golden[i];
    if (!std::isfinite(g) && (a == g || (std::isnan(a) && std::isnan(g)))) {
      ++(std::isnan(g) ? nans : infinities);
      a = g = 0;
    }
    is_comparable = std::isfinite(a) && std::isfinite(g);
    if (std::abs(a - g) <= step * (1 + 1e-6)) {
      const size_t at = i * type.size;
      const bool hides_bits =
          exceeds_doubles && step == 0 &&
          std::memcmp(&actual_value.data[at], &golden_value.data[at], type.size) != 0;
      a = hides_bits ? std::nextafter(g, 0) : g;
    } else {
      a -= std::copysign(step, a - g);
    }
  }
}

double norm_of(const Numbers& numbers) { return std::sqrt(dot(numbers, numbers)); }

double error_of(const Pair& pair, const Measure& measure) {
  if (!pair.is_comparable) return kInfinity;
  double loss = 0;
  for (size_t i = 0; i < pair.golden.size(); ++i) loss += loss_at(pair, i, measure);
  if (loss == 0) return 0;
  if (measure.is_index) return loss / static_cast<double>(pair.golden.size());
  return std::sqrt(loss) / std::max(norm_of(pair.golden), measure.norm);
}

WorstChannel worst_channel(const Pair& pair, const Measure& measure) {
  if (!pair.is_comparable) return {.error = kInfinity, .bare_error = kInfinity};
  WorstChannel worst;
  if (pair.actual == pair.golden || element_count(pair.shape) != pair.golden.size()) return worst;
  const double whole = std::max(norm_of(pair.golden), measure.norm);
  for (size_t axis = 0; axis < pair.shape.size(); ++axis) {
    const double count = pair.shape[axis];
    if (count < 2) continue;
    const double length = static_cast<double>(pair.golden.size()) / count;
    const std::vector<ChannelSums> channels = sums_along(pair, axis, measure);
    const double median = median_norm(channels);
    const double least = std::max(kLeastShare * whole / std::sqrt(count),
                                  kLeastSteps * measure.step * std::sqrt(length));
    for (size_t index = 0; index < channels.size(); ++index) {
      const auto [loss, squares, nonzeros] = channels[index];
      if (loss == 0) continue;
      const double distance = measure.is_index ? loss : std::sqrt(loss);
      const double size = measure.is_index ? length : std::sqrt(squares);
      const double allowance =
          measure.is_index ? kFewNumbers : std::max(least, nonzeros < kFewNumbers ? median : 0);
      const double error = distance / std::max(size, allowance);
      if (error > worst.error) worst = {axis, index, error, worst.bare_error};
      worst.bare_error = std::max(worst.bare_error, size > 0 ? distance / size : kInfinity);
    }
  }
  return worst;
}

double cosine_of(const Pair& pair) {
  if (!pair.is_comparable) return 0;
  const double norms = std::sqrt(dot(pair.actual, pair.actual) * dot(pair.golden, pair.golden));
  // Zeros have no direction, so only the error judges them.
  return norms > 0 ? dot(pair.actual, pair.golden) / norms : 1;
}

bool is_distribution(const Numbers& scores, double step) {
  const double slack = 1e-2 + step * static_cast<double>(scores.size()) / 2;
  return std::ranges::min(scores) >= 0 &&
         std::abs(std::accumulate(scores.begin(), scores.end(), 0.0) - 1) <= std::min(slack, 0.9);
}

double symmetric_kl_divergence(const Pair& pair, double step) {
  if (!pair.is_comparable) return kInfinity;
  const double least = std::max(step, 1e-6);
  double sum = 0;
  for (size_t i = 0; i < pair.golden.size(); ++i) {
    const double p = std::max(pair.actual[i], least);
    const double q = std::max(pair.golden[i], least);
    sum += (p - q) * std::log(p / q);
  }
  return sum;
}

double top_k_agreement(const Pair& pair, double limit) {
  if (!pair.is_comparable) return 0;
  Numbers ranked = pair.golden;
  std::ranges::sort(ranked, std::greater());
  const double bar = ranked[kTopClasses - 1] - 2 * limit * std::max(ranked.front(), -ranked.back());
  std::vector<size_t> order(ranked.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + kTopClasses, std::greater(),
                            [&](size_t i) { return pair.actual[i]; });
  const auto agreed = std::count_if(order.begin(), order.begin() + kTopClasses,
                                    [&](size_t i) { return pair.golden[i] >= bar; });
  return static_cast<double>(agreed) / kTopClasses;
}

}  // namespace litejet::validation
