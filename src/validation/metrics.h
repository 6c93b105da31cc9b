// The built-in metrics, and what they allow.
#pragma once

#include <map>

#include "validation/distances.h"
#include "validation/reference.h"

namespace litejet::validation {

/// An error above this may hide a wrong result, whatever rounding can explain.
inline constexpr double kLoosestUsefulLimit = 0.05;
inline constexpr double kLargestLimit = 0.9;  ///< An output of zeros has an error of 1

/// By name, a value for each sample.
using Metrics = std::map<std::string, std::vector<float>>;

/// What may have been rounded coarsely on the way to an output.
struct Rounding {
  bool has_halves = false;
  bool is_quantized = false;
};

/// What one output is held to. It widens where the CPU's own sets of kernels disagree.
struct Tolerance : Measure {
  double limit = 0;
  double channel_limit = 0;
};

struct OutputVerdict {
  std::string name;
  Tolerance tolerance;
  double error = 0;  ///< Of the worst sample
  WorstChannel channel;
  bool differs = false;
  /// Both sides hold NaN, or nothing finite.
  bool lacks_numbers = false;
  /// Its errors or its limit are too large, or its goldens too much alike, to tell right from
  /// wrong.
  bool is_in_doubt = false;
};

Tolerance tolerance_of(const Answers& answers, size_t output, Rounding rounding);

/// By the errors alone. With `metrics`, by all the others too, of which a sample keeps its worst.
OutputVerdict judge(const Samples& actual, const Answers& answers, size_t output, Rounding rounding,
                    Metrics* metrics = nullptr);

/// Such as "'scores' has an error of 0.3, with a limit of 0.02".
std::string describe(const OutputVerdict& verdict);

bool has_floats(const Model& model);
bool has_quantized_tensors(const Model& model);

}  // namespace litejet::validation
