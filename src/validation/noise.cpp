#include "validation/noise.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "validation/input_uses.h"
#include "validation/runner.h"

namespace litejet::validation {
namespace {

/// The product of two such numbers fits in 32 bits, and so does a long sum.
constexpr double kLargestOperand = 0x1p15 - 1;
/// The nearest double to the largest 64-bit integer is beyond it.
constexpr double kLargestWhole = 0x1p62;
/// How near the search for the largest valid number has to get.
constexpr double kNearEnough = 1.0 / 64;

struct Range {
  enum class Kind : uint8_t {
    Reals,      ///< From -1 to 1
    Levels,     ///< Each as likely as any other
    Indices,    ///< The same, but that both ends are sure to come up
    Magnitudes  ///< Each power of two as likely as any other
  };

  Kind kind = Kind::Reals;
  double lowest = 0;
  std::vector<double> highest;  ///< For each column in turn

  bool is_guess() const { return kind == Kind::Indices || kind == Kind::Magnitudes; }

  Range up_to(double top) const {
    Range narrower{kind, std::max(lowest, 0.0), highest};
    for (double& end : narrower.highest) end = std::min(end, top);
    return narrower;
  }
};

Range range_of(const TensorDetails& input, const InputUses& uses) {
  using enum Range::Kind;
  const ElementType& type = element_type(input);
  const bool is_whole = type.kind != 'f' && input.scale == 0;
  if (is_whole && type.size > 2 && uses.may_be_size) return {Levels, 0, {1}};
  if (!uses.index_ends.empty() && !uses.may_be_size) {
    Range range{Indices};
    for (const double end : uses.index_ends) {
      range.highest.push_back(std::clamp(end - 1, 0.0, type.highest));
    }
    return range;
  }
  if (type.kind == 'f') return {};
  const double lowest = is_whole && uses.is_divisor ? 1 : type.lowest;
  if (!is_whole || type.size <= 2) return {Levels, lowest, {type.highest}};
  const double largest = uses.is_computed_with ? kLargestOperand : kLargestWhole;
  return {Magnitudes, std::max(lowest, -largest), {std::min(type.highest, largest)}};
}

double draw(const Range& range, size_t position, uint32_t bits) {
  const double unit = bits * 0x1p-32;
  if (range.kind == Range::Kind::Reals) return 2 * unit - 1;
  const double highest = range.highest[position % range.highest.size()];
  if (range.kind != Range::Kind::Magnitudes) {
    return range.lowest + std::floor(unit * (highest - range.lowest + 1));
  }
  const double magnitude = std::floor(std::pow(highest + 2, unit)) - 1;
  const bool is_negative = range.lowest < 0 && bits % 2 != 0;
  return std::clamp(is_negative ? -magnitude : magnitude, range.lowest, highest);
}

Samples draw_samples(const std::vector<TensorDetails>& inputs, const std::vector<Range>& ranges,
                     size_t count) {
  std::mt19937 random;
  Samples samples(count);
  for (size_t s = 0; s < count; ++s) {
    for (size_t k = 0; k < inputs.size(); ++k) {
      const Range& range = ranges[k];
      std::vector<double> numbers(element_count(inputs[k].shape));
      for (size_t i = 0; i < numbers.size(); ++i) {
        uint32_t bits = random();
        if (range.kind == Range::Kind::Indices && s < 2 && i < range.highest.size()) {
          bits = s == 0 ? UINT32_MAX : 0;
        }
        numbers[i] = draw(range, i, bits);
      }
      samples[s].push_back(stored_as(inputs[k], numbers));
    }
  }
  return samples;
}

std::vector<Range> ranges_of(const Model& model, const std::vector<TensorDetails>& inputs) {
  std::vector<Range> ranges;
  for (const TensorDetails& input : inputs) {
    ranges.push_back(range_of(input, uses_of(model, input)));
  }
  // Other integers of the same shape as some indices are their mask.
  for (size_t ids = 0; ids < inputs.size(); ++ids) {
    if (ranges[ids].kind != Range::Kind::Indices) continue;
    for (size_t k = 0; k < inputs.size(); ++k) {
      if (ranges[k].kind == Range::Kind::Magnitudes && inputs[k].shape == inputs[ids].shape) {
        ranges[k] = {Range::Kind::Levels, std::max(ranges[k].lowest, 0.0), {1}};
      }
    }
  }
  return ranges;
}

bool has_nan(const Value& value) {
  return holds_real_numbers(value) &&
         std::ranges::any_of(real_numbers(value), [](double number) { return std::isnan(number); });
}

/// Arithmetic on the way to an index or a logarithm moves the valid range, so the CPU is asked.
std::vector<Range> narrow_to_valid(const Model& model, const std::vector<TensorDetails>& inputs,
                                   const std::vector<Range>& guesses, size_t count) {
  std::unique_ptr<Runner> cpu;
  const auto runs = [&](const std::vector<Range>& ranges) {
    try {
      if (!cpu) cpu = std::make_unique<Runner>(model, Setup{});
      return std::ranges::none_of(
          cpu->run_all(draw_samples(inputs, ranges, count)),
          [](const Sample& outputs) { return std::ranges::any_of(outputs, has_nan); });
    } catch (const Error&) {
      cpu.reset();
      return false;
    }
  };
  if (std::ranges::none_of(guesses, &Range::is_guess) || runs(guesses)) return guesses;
  std::vector<Range> ranges;
  for (const Range& guess : guesses) ranges.push_back(guess.is_guess() ? guess.up_to(1) : guess);
  if (!runs(ranges)) return ranges;

  for (size_t k = 0; k < ranges.size(); ++k) {
    if (!guesses[k].is_guess()) continue;
    ranges[k] = guesses[k];
    if (runs(ranges)) continue;
    double good = 1;
    double bad = std::ranges::max(guesses[k].highest) + 1;
    while (bad - good > std::max(1.0, good * kNearEnough)) {
      const double middle = std::max(good + 1, std::floor(std::sqrt(good * bad)));
      ranges[k] = guesses[k].up_to(middle);
      (runs(ranges) ? good : bad) = middle;
    }
    ranges[k] = guesses[k].up_to(good);
  }
  return ranges;
}

}  // namespace

Samples generate_samples(const Model& model, size_t count) {
  std::vector<TensorDetails> inputs = inputs_of(model);
  for (TensorDetails& input : inputs) {
    for (size_t axis = 1; axis < std::min(input.shape.size(), input.signature.size()); ++axis) {
      if (input.signature[axis] < 0 && input.shape[axis] == 1) input.shape[axis] = kOpenSize;
    }
  }
  return failing_as(kMinibenchmarkValidationInputMissing, [&] {
    const std::vector<Range> guesses = ranges_of(model, inputs);
    return draw_samples(inputs, narrow_to_valid(model, inputs, guesses, count), count);
  });
}

}  // namespace litejet::validation
