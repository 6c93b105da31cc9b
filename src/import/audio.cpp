// The stock runtime's custom ops for the front end of a speech model.
#include <cmath>
#include <numbers>

#include "import/attributes.h"
#include "import/families.h"
#include "import/sliding.h"
#include "import/spectral.h"

namespace litejet::import {
namespace {

using std::numbers::pi;

Tensor table(graph::Graph& graph, int64_t rows, int64_t columns,
             const std::function<double(double, double)>& entry) {
  std::vector<float> entries;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column)
      entries.push_back(
          static_cast<float>(entry(static_cast<double>(row), static_cast<double>(column))));
  }
  return reshape(floats(graph, entries), {rows, columns});
}

/// [samples, channels] to [channels, frames, bins], through a periodic Hann window.
Lowering import_spectrogram(Op& op) {
  op.expect_same_type({0});
  const Attributes attributes(op, {"window_size", "stride", "magnitude_squared"});
  const int64_t size = attributes.integer("window_size", 2);
  const int64_t stride = attributes.integer("stride", 1);
  const bool is_squared = attributes.find("magnitude_squared").value_or(0) != 0;
  return [=](Scope& scope) {
    graph::Graph& graph = scope.graph();
    const Tensor sound = transpose(expect_rank(scope.input(0), 2, "input"), {1, 0});
    const int64_t length = next_power_of_two(size);
    const Shape shape{sound.size(0),
                      slide(host::Padding::Valid, sound.size(1), size, stride).outputs,
                      length / 2 + 1};
    if (element_count(shape) == 0) {
      scope.set(broadcast(scalar_like(sound, 0), shape));
      return;
    }
    const Tensor starts = expand(iota(graph, shape[1]), 1) * static_cast<double>(stride);
    const Tensor window = table(graph, 1, size, [&](double, double i) {
      return std::pow(std::sin(pi * i / static_cast<double>(size)), 2);
    });
    const Tensor frames = pad_axis(gather(sound, starts + iota(graph, size), 1) * window, 2, 0,
                                   length - size, scalar_like(sound, 0));
    const Tensor z = fourier_transform(reshape(frames, {-1, length, 1}), shape[2]);
    const Tensor real = reshape(slice(z, 2, 0, 1), shape);
    const Tensor imaginary = reshape(slice(z, 2, 1, 1), shape);
    const Tensor power = real * real + imaginary * imaginary;
    scope.set(is_squared ? power : unary(ScalarOp::Sqrt, power));
  };
}

/// Triangles that overlap by half, evenly spaced on the mel scale.
struct MelBands {
  int64_t count;
  double lowest;  ///< In hertz
  double highest;

  double weight(double band, double hertz) const {
    const auto mel = [](double frequency) { return std::log1p(frequency / 700); };
    const double place =
        (mel(hertz) - mel(lowest)) / (mel(highest) - mel(lowest)) * static_cast<double>(count + 1);
    return std::max(0.0, 1 - std::abs(place - (band + 1)));
  }
};

/// A power spectrogram to the cosine transform of the logarithms of its mel bands.
Lowering import_mfcc(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  const Attributes attributes(op, {"lower_frequency_limit", "upper_frequency_limit",
                                   "filterbank_channel_count", "dct_coefficient_count"});
  const int64_t coefficients = attributes.integer("dct_coefficient_count", 1);
  // The CPU reads the limits as integers.
  const MelBands bands{attributes.integer("filterbank_channel_count", coefficients),
                       std::trunc(attributes.get("lower_frequency_limit")),
                       std::trunc(attributes.get("upper_frequency_limit"))};
  require(bands.lowest >= 0 && bands.lowest < bands.highest, "its frequencies run from {} to {}",
          bands.lowest, bands.highest);
  return [=](Scope& scope) {
    constexpr double kQuietest = 1e-12;
    const Tensor power = expect_rank(scope.input(0), 3, "spectrogram");
    const int64_t rate = scope.one_int(1);
    require(rate > 0 && power.size(2) > 1, "it has a sample rate of {} and {} bins", rate,
            power.size(2));
    const double bin_hertz =
        0.5 * static_cast<double>(rate) / static_cast<double>(power.size(2) - 1);
    const double end = std::floor(bands.highest / bin_hertz) + 1;
    // The CPU gives zeros if the bands reach past the spectrum.
    if (end > static_cast<double>(power.size(2))) {
      scope.set(broadcast(scalar_like(power, 0), {power.size(0), power.size(1), coefficients}));
      return;
    }
    const double first = std::min(end, std::floor(bands.lowest / bin_hertz + 1.5));
    const Tensor used =
        slice(power, 2, static_cast<int64_t>(first), static_cast<int64_t>(end - first));
    const Tensor weights = table(
        scope.graph(), bands.count, used.size(2),
        [&](double band, double bin) { return bands.weight(band, (first + bin) * bin_hertz); });
    const Tensor cosines =
        table(scope.graph(), coefficients, bands.count, [&](double row, double band) {
          const auto count = static_cast<double>(bands.count);
          return std::sqrt(2 / count) * std::cos(pi * row * (band + 0.5) / count);
        });
    const Tensor loudness = maximum(matmul(unary(ScalarOp::Sqrt, used), weights), kQuietest);
    scope.set(matmul(unary(ScalarOp::Log, loudness), cosines));
  };
}

}  // namespace

OpFamily audio_ops() {
  return {"Audio",
          false,
          {
              {"AudioSpectrogram", kFloat, import_spectrogram, "A custom op of the stock runtime"},
              {"Mfcc", kFloat, import_mfcc, "The same. Each sample rate gets a plan"},
          }};
}

}  // namespace litejet::import
