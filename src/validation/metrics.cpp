#include "validation/metrics.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/schema.h"

namespace litejet::validation {
namespace {

constexpr double kFloatLimit = 1e-4;
constexpr double kIntegerLimit = 1e-2;
constexpr double kHalfLimit = 2e-2;
constexpr double kLargestHalfLimit = 0.2;
constexpr double kQuantizedLimit = 0.05;
constexpr double kSpreadsAllowed = 3;
constexpr double kHalfRounding = 0x1p13;  // in units of float32's
/// The worst of many channels is further off than their whole.
constexpr double kChannelFactor = 10;

/// Whether a wrong answer would pass too: zeros, or the answer to the sample before.
bool passes_decoy(const Samples& golden, size_t output, const Tolerance& tolerance) {
  const auto passes = [&](const Value& decoy, const Value& wanted) {
    return error_of(Pair(decoy, wanted, tolerance.step), tolerance) <=
           std::min(tolerance.limit, kLoosestUsefulLimit);
  };
  const Value& first = golden.front()[output];
  const Numbers zeros(first.data.size() / element_type(first).size, first.zero_point);
  if (passes(stored_as(first, zeros), first)) return true;
  for (size_t s = 1; s < golden.size(); ++s) {
    if (passes(golden[s - 1][output], golden[s][output])) return true;
  }
  return false;
}

struct Reading {
  const char* metric;
  double ideal;
  double value;
  double limit;  ///< Of the distance from the ideal
};

std::vector<Reading> further_readings(const Pair& pair, const Tolerance& tolerance) {
  if (tolerance.is_index) return {};
  std::vector<Reading> readings{{"cosine", 1, cosine_of(pair), tolerance.limit}};
  const size_t classes = pair.golden.size();
  if (classes < 2 || !std::cmp_equal(pair.shape.back(), classes)) return readings;
  if (classes > kTopClasses) {
    readings.push_back({"top_k", 1, top_k_agreement(pair, tolerance.limit), 0});
  }
  if (is_distribution(pair.golden, tolerance.step)) {
    readings.push_back(
        {"kl_divergence", 0, symmetric_kl_divergence(pair, tolerance.step), tolerance.limit});
  }
  return readings;
}

template <typename Predicate>
bool has_tensor(const Model& model, const Predicate& predicate) {
  return std::ranges::any_of(runtime::items(model.root().subgraphs()), [&](const auto* graph) {
    return std::ranges::any_of(runtime::items(graph->tensors()), predicate);
  });
}

}  // namespace

Tolerance tolerance_of(const Answers& answers, size_t output, Rounding rounding) {
  const Value& first = answers.golden.front()[output];
  const bool is_float = element_type(first).kind == 'f';
  Tolerance tolerance{
      {.is_index = !is_float && first.scale == 0, .step = is_float ? 0 : first.scale}};
  std::vector<Pair> pairs;
  for (size_t s = 0; s < answers.golden.size(); ++s) {
    Pair pair(answers.second_opinion[s][output], answers.golden[s][output], tolerance.step);
    if (!pair.is_comparable) continue;
    tolerance.norm += norm_of(pair.golden) / static_cast<double>(answers.golden.size());
    pairs.push_back(std::move(pair));
  }
  tolerance.norm =
      std::max({tolerance.norm, tolerance.step, double{std::numeric_limits<float>::min()}});
  double spread = 0;
  double channel_spread = 0;
  for (const Pair& pair : pairs) {
    spread = std::max(spread, kSpreadsAllowed * error_of(pair, tolerance));
    channel_spread =
        std::max(channel_spread, kSpreadsAllowed * worst_channel(pair, tolerance).error);
  }

  double least = is_float ? kFloatLimit : kIntegerLimit;
  if (rounding.is_quantized) {
    least = kQuantizedLimit;
  } else if (rounding.has_halves || first.type == DataType::Float16) {
    least = kHalfLimit;
    spread = std::max(spread, std::min(spread * kHalfRounding, kLargestHalfLimit));
    channel_spread *= kHalfRounding;
  }
  tolerance.limit = std::clamp(spread, least, kLargestLimit);
  tolerance.channel_limit = std::max(channel_spread, kChannelFactor * least);
  return tolerance;
}

OutputVerdict judge(const Samples& actual, const Answers& answers, size_t output, Rounding rounding,
                    Metrics* metrics) {
  const Tolerance tolerance = tolerance_of(answers, output, rounding);
  OutputVerdict verdict{answers.golden.front()[output].name, tolerance};
  for (size_t s = 0; s < actual.size(); ++s) {
    Pair pair(actual[s][output], answers.golden[s][output], tolerance.step);
    // Where the CPU's kernels disagree on what is finite, either is right.
    if (!pair.is_comparable) {
      pair = Pair(actual[s][output], answers.second_opinion[s][output], tolerance.step);
    }
    const double error = error_of(pair, tolerance);
    const WorstChannel channel = worst_channel(pair, tolerance);
    verdict.error = std::max(verdict.error, error);
    if (channel.error > verdict.channel.error) verdict.channel = channel;
    verdict.differs |= error > tolerance.limit || channel.error > tolerance.channel_limit;
    verdict.lacks_numbers |=
        pair.nans > 0 || (pair.infinities > 0 && pair.infinities == pair.golden.size());
    verdict.is_in_doubt |= std::max(error, channel.bare_error) > kLoosestUsefulLimit;
    if (metrics == nullptr) continue;

    std::vector<Reading> readings = further_readings(pair, tolerance);
    readings.push_back({"error", 0, error, tolerance.limit});
    readings.push_back({"channel_error", 0, channel.error, tolerance.channel_limit});
    for (const auto& [metric, ideal, value, limit] : readings) {
      std::vector<float>& values = (*metrics)[metric];
      values.resize(actual.size(), static_cast<float>(ideal));
      if (std::abs(value - ideal) > std::abs(values[s] - ideal)) {
        values[s] = static_cast<float>(value);
      }
      verdict.differs |= std::abs(value - ideal) > limit;
    }
  }
  // Where rounding is amplified so much, a small error may be luck.
  verdict.is_in_doubt |= tolerance.limit > kLargestHalfLimit;
  verdict.is_in_doubt = verdict.is_in_doubt || passes_decoy(answers.golden, output, tolerance);
  return verdict;
}

std::string describe(const OutputVerdict& verdict) {
  const auto& [axis, index, channel_error, bare_error] = verdict.channel;
  const Tolerance& tolerance = verdict.tolerance;
  if (verdict.error <= tolerance.limit && channel_error > tolerance.channel_limit) {
    return text("'{}' has an error of {:.2g} at index {} of axis {}, with a limit of {:.2g}",
                verdict.name, channel_error, index, axis, tolerance.channel_limit);
  }
  const bool is_other_metric = verdict.differs && verdict.error <= tolerance.limit;
  return text("'{}' has an error of {:.2g}, with a limit of {:.2g}{}", verdict.name, verdict.error,
              tolerance.limit, is_other_metric ? ", and another metric is not met" : "");
}

bool has_floats(const Model& model) {
  return has_tensor(
      model, [](const schema::Tensor* tensor) { return tensor->type() == schema::Type_Float32; });
}

bool has_quantized_tensors(const Model& model) {
  return has_tensor(model,
                    [](const schema::Tensor* tensor) { return is_quantized(details_of(*tensor)); });
}

}  // namespace litejet::validation
