#include "cli/inputs.h"

#include <algorithm>

#include "base/json.h"
#include "media/feeding.h"
#include "media/npy.h"
#include "media/photo.h"
#include "media/picture_formats.h"
#include "media/sound.h"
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

}  // namespace

InputReader::InputReader(const Arguments& arguments, Model model)
    : arguments_(arguments), model_(std::move(model)), meanings_(media::meanings_of(model_)) {
  if (!meanings_.problem.empty())
    note(text("the model's metadata is not used, since {}", meanings_.problem));
  for (media::InputMeaning& input : meanings_.inputs) {
    if (!arguments.means.empty()) input.pixels.means = arguments.means;
    if (!arguments.deviations.empty()) input.pixels.deviations = arguments.deviations;
    if (arguments.sample_rate != 0) input.sample_rate = arguments.sample_rate;
  }
  if (arguments.inputs.empty()) return;
  inputs_ = inputs_of(model_);
  expect(!inputs_.empty() && arguments.inputs.size() % inputs_.size() == 0,
         kMinibenchmarkValidationInputMissing,
         "the model takes {} files for each sample, and was given {}", inputs_.size(),
         arguments.inputs.size());
}

std::span<const std::string> InputReader::files_of(size_t sample) const {
  return std::span(arguments_.inputs).subspan(sample * inputs_.size(), inputs_.size());
}

std::vector<Value> InputReader::convert(ByteView file, size_t index, Given& given) const {
  const TensorDetails& input = inputs_[index];
  const media::InputMeaning& meaning = meanings_.inputs[index];
  if (media::is_npy(file)) return {media::from_array(media::read_npy(file), input)};

  if (media::is_sound(file)) {
    require(meaning.sample_rate != 0,
            "it is a sound, and the model declares no sample rate; give --sample-rate");
    const std::vector<float> samples =
        media::read_sound(file, meaning.sample_rate, meaning.sound_channels);
    auto windows =
        media::from_sound(samples, input, meaning.sound_channels, !meanings_.keeps_state);
    const auto length = static_cast<double>(element_count(windows.front().value.shape));
    const double per_second = static_cast<double>(meaning.sample_rate) * meaning.sound_channels;
    require(windows.size() == 1 || inputs_.size() == 1,
            "it is longer than the {:g} s that the input '{}' takes", length / per_second,
            input.name);
    given.filled_calls = static_cast<double>(samples.size()) / length;
    std::vector<Value> values;
    for (media::SoundWindow& window : windows) {
      given.start_seconds.push_back(static_cast<double>(window.start) / per_second);
      values.push_back(std::move(window.value));
    }
    return values;
  }

  media::require_picture(file);
  const auto layout = media::picture_layout(input);
  require(layout.has_value(), "it is a picture, but the input '{}' is {}", input.name,
          describe(input));
  const Picture photo = media::read_photo(file, layout->channels);
  if (given.picture_file.empty()) {
    given.picture_file.assign(file.begin(), file.end());
    given.picture_size = {photo.height, photo.width};
  }
  return {media::from_picture(photo, input, meaning.pixels)};
}

Given InputReader::read(size_t sample) const {
  Given given;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    std::vector<Value> values =
        read_input(files_of(sample)[i], [&](ByteView file) { return convert(file, i, given); });
    given.calls.resize(values.size());
    for (size_t call = 0; call < values.size(); ++call)
      given.calls[call].push_back(std::move(values[call]));
  }
  return given;
}

Samples InputReader::all_samples() const {
  Samples samples;
  for (size_t i = 0; i < sample_count(); ++i)
    std::ranges::move(read(i).calls, std::back_inserter(samples));
  return samples;
}

Sample InputReader::one_sample() const {
  if (sample_count() == 0) return generate_samples(model_, 1).front();
  expect(sample_count() == 1, kMinibenchmarkValidationInputMissing,
         "this verb takes one sample, and was given {}", sample_count());
  return read(0).calls.front();
}

InputReader::Jpegs InputReader::as_jpegs() const {
  if (!takes_jpegs(inputs_)) return {};
  const TensorDetails& input = inputs_.front();
  const media::Normalization& pixels = meanings_.inputs.front().pixels;
  Jpegs jpegs{.pixels = media::completed(pixels)};
  // The format has one scale for floats, and gives integers the pixels themselves.
  const bool is_uniform = jpegs.pixels.means.size() == 1 && jpegs.pixels.deviations.size() == 1;
  if (input.type == DataType::Float32 ? !is_uniform : !media::spreads_pixels(input, pixels))
    return {};
  const auto is_array = [](const std::string& path) { return read_input(path, media::is_npy); };
  if (std::ranges::any_of(arguments_.inputs, is_array)) return {};
  for (const std::string& path : arguments_.inputs) {
    jpegs.files.push_back(read_input(path, [&](ByteView file) {
      return encode_jpeg(
          resize_picture(media::read_photo(file, 3), input.shape[1], input.shape[2]));
    }));
  }
  return jpegs;
}

media::Labels read_label_file(const std::string& path) {
  return read_input(path, [](ByteView file) {
    const media::Labels labels = media::read_labels(file);
    for (size_t i = 0; i < labels.size(); ++i) {
      require(Json::parse(dump(labels[i])) == labels[i],
              "line {} is not UTF-8; save the file as UTF-8", i + 1);
    }
    return labels;
  });
}

}  // namespace litejet::cli
