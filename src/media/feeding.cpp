#include "media/feeding.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace litejet::media {
namespace {

using validation::element_type;
using validation::ElementType;

double quantized(double real, const TensorDetails& input) {
  return std::round(real / input.scale) + input.zero_point;
}

double saturated(double number, const ElementType& type) {
  return std::clamp(number, type.lowest, type.highest);
}

}  // namespace

Value from_array(Value array, TensorDetails input) {
  const std::string given = validation::describe(array);
  if (array.shape.size() + 1 == input.shape.size()) array.shape.insert(array.shape.begin(), 1);
  require(validation::accepts(input, array.shape), "it is {}, but the input '{}' is {}", given,
          input.name, validation::describe(input));
  input.shape = array.shape;
  if (array.type == input.type) return {input, std::move(array.data)};

  const ElementType& type = element_type(input);
  const bool quantizes = type.kind != 'f' && input.scale != 0 && element_type(array).kind == 'f';
  std::vector<double> numbers = real_numbers(array);
  for (double& number : numbers) {
    const double real = number;
    if (quantizes) {
      // A range such as -1 to 1 is stored with one end a step short.
      number = quantized(real, input);
      if (number == type.lowest - 1 || number == type.highest + 1) number = saturated(number, type);
    }
    const bool is_in_range = number >= type.lowest && number < type.highest + 1;
    require(type.kind == 'f' ? is_in_range || !std::isfinite(number)
                             : is_in_range && number == std::floor(number),
            "it holds {:g}, which the {} input '{}' cannot{}", real, type.name, input.name,
            quantizes ? text(" with a scale of {:g}; save integers to store them as they are",
                             input.scale)
                      : "");
  }
  return validation::stored_as(input, numbers);
}

std::optional<PictureLayout> picture_layout(const TensorDetails& input) {
  const auto is_colour = [&](size_t axis) {
    return input.signature[axis] == 1 || input.signature[axis] == 3 || input.signature[axis] == 4;
  };
  if (input.shape.size() != 4 || input.shape[0] != 1 || !(is_colour(3) || is_colour(1)) ||
      input.type == validation::DataType::Bool) {
    return std::nullopt;
  }
  return PictureLayout{.is_planar = !is_colour(3), .channels = input.shape[is_colour(3) ? 3 : 1]};
}

bool spreads_pixels(const TensorDetails& input, const Normalization& pixels) {
  const ElementType& type = element_type(input);
  if (type.kind == 'f') return false;
  if (input.scale == 0) return type.size == 1;
  if (pixels.empty()) return true;
  // Most quantized models mean this, and rounding twice would only move pixels by a step.
  const Normalization whole = completed(pixels);
  for (size_t c = 0; c < std::max(whole.means.size(), whole.deviations.size()); ++c) {
    const auto stored = [&](int pixel) {
      return quantized((pixel - whole.mean(c)) / whole.deviation(c), input);
    };
    if (std::abs(stored(0) - type.lowest) > 1 || std::abs(stored(255) - type.highest) > 1)
      return false;
  }
  return true;
}

Normalization completed(Normalization pixels) {
  for (std::vector<double>* list : {&pixels.means, &pixels.deviations}) {
    if (list->empty()) list->push_back(kDefaultMeanAndDeviation);
  }
  return pixels;
}

Value from_picture(const Picture& photo, TensorDetails input, const Normalization& pixels) {
  const PictureLayout layout = picture_layout(input).value();
  const size_t rows = layout.row_axis();
  if (input.signature[rows] < 0) input.shape[rows] = photo.height;
  if (input.signature[rows + 1] < 0) input.shape[rows + 1] = photo.width;
  const Picture resized = resize_picture(photo, input.shape[rows], input.shape[rows + 1]);

  const Normalization whole = completed(pixels);
  whole.check(layout.channels);
  const ElementType& type = element_type(input);
  const bool spreads = spreads_pixels(input, pixels);
  const auto stored = [&](double pixel, size_t channel) {
    if (spreads) return type.lowest + std::round(pixel / 255 * (type.highest - type.lowest));
    const double real = (pixel - whole.mean(channel)) / whole.deviation(channel);
    if (type.kind == 'f') return real;
    return input.scale != 0 ? saturated(quantized(real, input), type) : pixel;
  };
  std::vector<double> numbers(resized.pixels.size());
  const size_t area = numbers.size() / layout.channels;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const size_t channel = i % layout.channels;
    numbers[layout.is_planar ? channel * area + i / layout.channels : i] =
        stored(resized.pixels[i], channel);
  }
  return validation::stored_as(input, numbers);
}

std::vector<SoundWindow> from_sound(std::span<const float> samples, TensorDetails input,
                                    int channels, bool may_overlap) {
  constexpr double kFullScale = 32768;
  const ElementType& type = element_type(input);
  validation::Shape& shape = input.shape;
  // Time is the last axis that is open or long, apart from one for the channels.
  const bool has_channel_axis = shape.size() > 1 && input.signature.back() == channels;
  size_t time = shape.size() - (has_channel_axis ? 1 : 0);
  while (time > 0 && input.signature[time - 1] == 1) --time;
  const bool is_pcm = input.type == validation::DataType::Int16 && input.scale == 0;
  require(time > 0 &&
              std::all_of(shape.begin(), shape.begin() + time - 1,
                          [](int size) { return size == 1; }) &&
              (type.kind == 'f' || input.scale != 0 || is_pcm),
          "it is a sound, but the input '{}' is {}, which is no waveform", input.name,
          validation::describe(input));
  if (input.signature[time - 1] < 0) {
    shape[time - 1] = static_cast<int>(samples.size() / (has_channel_axis ? channels : 1));
  }
  const size_t length = validation::element_count(shape);
  require(length > 0 && length % channels == 0,
          "the input '{}' is {}, which does not hold {} channels", input.name,
          validation::describe(input), channels);

  std::vector<SoundWindow> windows;
  for (size_t start = 0; start < samples.size(); start += length) {
    if (may_overlap && start > 0) start = std::min(start, samples.size() - length);
    std::vector<double> numbers(length);
    std::ranges::copy(samples.subspan(start, std::min(length, samples.size() - start)),
                      numbers.begin());
    for (double& number : numbers) {
      require(std::isfinite(number), "the sound holds {}", number);
      if (type.kind == 'f') continue;
      number = saturated(is_pcm ? std::round(number * kFullScale) : quantized(number, input), type);
    }
    windows.push_back({start, validation::stored_as(input, numbers)});
  }
  return windows;
}

}  // namespace litejet::media
