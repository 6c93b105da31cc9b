// What a model's input gets from an array, a picture or a sound.
#pragma once

#include "media/meanings.h"
#include "validation/picture.h"

namespace litejet::media {

using validation::Picture;
using validation::TensorDetails;
using validation::Value;

inline constexpr double kDefaultMeanAndDeviation = 127.5;

/// Floats are real values, to be quantized if the input is. Integers are stored as they are.
Value from_array(Value array, TensorDetails input);

struct PictureLayout {
  bool is_planar = false;
  int channels = 0;

  size_t row_axis() const { return is_planar ? 2 : 1; }
};

/// Nothing unless the input can take a picture.
std::optional<PictureLayout> picture_layout(const TensorDetails& input);
/// Whether the input gets the pixels spread over its type's range, whatever `pixels` says.
bool spreads_pixels(const TensorDetails& input, const Normalization& pixels);
/// With the default for what is not known.
Normalization completed(Normalization pixels);
/// The input has a layout, and the photo its channels. It is stretched to its size.
Value from_picture(const Picture& photo, TensorDetails input, const Normalization& pixels);

struct SoundWindow {
  size_t start = 0;  ///< Among the samples
  Value value;
};

/// As many windows as the samples need, end to end. With `may_overlap` the last moves back to end
/// with the sound, if it can. Otherwise it is filled with silence, which a classifier would hear.
std::vector<SoundWindow> from_sound(std::span<const float> samples, TensorDetails input,
                                    int channels, bool may_overlap);

}  // namespace litejet::media
