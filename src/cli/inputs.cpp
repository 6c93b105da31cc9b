#include "cli/inputs.h"

#include <algorithm>
#include <cmath>

#include "media/npy.h"
#include "media/photo.h"
#include "media/picture_formats.h"
#include "validation/embed.h"
#include "validation/noise.h"

namespace litejet::cli {
namespace {

template <typename Parse>
auto read_input(const std::string& path, const Parse& parse) {
  return failing_as(kMinibenchmarkValidationInputMissing, [&] {
    const Bytes file = runtime::read_file(path);
    try {
      require(!file.empty(), "it is empty");
      return parse(file);
    } catch (const Error& error) {
      fail("{}: {}", path, error.what());
    }
  });
}

/// Floats are real values, to be quantized if the input is. Integers are stored as they are.
Value from_array(Value array, TensorDetails input) {
  const std::string given = describe(array);
  if (array.shape.size() + 1 == input.shape.size()) array.shape.insert(array.shape.begin(), 1);
  require(accepts(input, array.shape), "it is {}, but the input '{}' is {}", given, input.name,
          describe(input));
  input.shape = array.shape;
  if (array.type == input.type) return {input, std::move(array.data)};

  const ElementType& type = element_type(input);
  const bool quantizes = type.kind != 'f' && input.scale != 0 && element_type(array).kind == 'f';
  std::vector<double> numbers = real_numbers(array);
  for (double& number : numbers) {
    const double real = number;
    if (quantizes) {
      // A range such as -1 to 1 is stored with one end a step short.
      number = std::round(real / input.scale) + input.zero_point;
      if (number == type.lowest - 1 || number == type.highest + 1) {
        number = std::clamp(number, type.lowest, type.highest);
      }
    }
    const bool is_in_range = number >= type.lowest && number < type.highest + 1;
    require(type.kind == 'f' ? is_in_range || !std::isfinite(number)
                             : is_in_range && number == std::floor(number),
            "it holds {:g}, which the {} input '{}' cannot{}", real, type.name, input.name,
            quantizes ? text(" with a scale of {:g}; save integers to store them as they are",
                             input.scale)
                      : "");
  }
  return stored_as(input, numbers);
}

Value from_picture(ByteView file, TensorDetails input, const Arguments& arguments) {
  media::require_picture(file);
  Shape& shape = input.shape;
  const auto is_colour = [&](size_t axis) {
    return input.signature[axis] == 1 || input.signature[axis] == 3 || input.signature[axis] == 4;
  };
  const ElementType& type = element_type(input);
  require(shape.size() == 4 && shape[0] == 1 && (is_colour(3) || is_colour(1)) && type.kind != 'b',
          "it is a picture, but the input '{}' is {}", input.name, describe(input));
  const bool is_planar = !is_colour(3);
  const size_t rows = is_planar ? 2 : 1;
  const int channels = shape[is_planar ? 1 : 3];
  const Picture photo = media::read_photo(file, channels);
  if (input.signature[rows] < 0) shape[rows] = photo.height;
  if (input.signature[rows + 1] < 0) shape[rows + 1] = photo.width;
  const std::vector<uint8_t> pixels = resize_picture(photo, shape[rows], shape[rows + 1]).pixels;

  std::vector<double> numbers(pixels.size());
  const size_t area = pixels.size() / channels;
  for (size_t i = 0; i < pixels.size(); ++i) {
    double& number = numbers[is_planar ? i % channels * area + i / channels : i];
    number = pixels[i];
    if (type.kind == 'f') {
      number = (number - arguments.mean) / arguments.deviation;
    } else if (input.scale != 0 || type.size == 1) {
      number = type.lowest + std::round(number / 255 * (type.highest - type.lowest));
    }
  }
  return stored_as(input, numbers);
}

}  // namespace

Samples read_samples(const Arguments& arguments, const Model& model) {
  const std::vector<std::string>& paths = arguments.inputs;
  if (paths.empty()) return {};
  const std::vector<TensorDetails> inputs = inputs_of(model);
  expect(!inputs.empty() && paths.size() % inputs.size() == 0, kMinibenchmarkValidationInputMissing,
         "the model takes {} files for each sample, and was given {}", inputs.size(), paths.size());
  Samples samples(paths.size() / inputs.size());
  for (size_t i = 0; i < paths.size(); ++i) {
    const TensorDetails& input = inputs[i % inputs.size()];
    samples[i / inputs.size()].push_back(read_input(paths[i], [&](ByteView file) {
      return media::is_npy(file) ? from_array(media::read_npy(file), input)
                                 : from_picture(file, input, arguments);
    }));
  }
  return samples;
}

Sample one_sample(const Arguments& arguments, const Model& model) {
  const Samples samples = read_samples(arguments, model);
  if (samples.empty()) return generate_samples(model, 1).front();
  expect(samples.size() == 1, kMinibenchmarkValidationInputMissing,
         "this verb takes one sample, and was given {}", samples.size());
  return samples.front();
}

std::vector<Bytes> read_jpegs(const Arguments& arguments, const Model& model) {
  const std::vector<TensorDetails> inputs = inputs_of(model);
  const auto is_array = [](const std::string& path) { return read_input(path, media::is_npy); };
  if (!takes_jpegs(inputs) || std::ranges::any_of(arguments.inputs, is_array)) return {};
  std::vector<Bytes> jpegs;
  for (const std::string& path : arguments.inputs) {
    jpegs.push_back(read_input(path, [&](ByteView file) {
      const Shape& shape = inputs[0].shape;
      return encode_jpeg(resize_picture(media::read_photo(file, 3), shape[1], shape[2]));
    }));
  }
  return jpegs;
}

std::vector<std::string> read_labels(const std::string& path) {
  return read_input(path, [](ByteView file) {
    std::string_view rest = characters_of(file);
    require(rest.find('\0') == rest.npos,
            "it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    rest = rest.substr(0, rest.find_last_not_of(" \t\r\n") + 1);
    std::vector<std::string> labels;
    while (!rest.empty()) {
      std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
      rest.remove_prefix(line.size());
      if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
      line = line.substr(0, line.find_last_not_of(" \t") + 1);
      labels.emplace_back(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
    }
    return labels;
  });
}

}  // namespace litejet::cli
