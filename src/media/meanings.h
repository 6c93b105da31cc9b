// What the first subgraph's inputs and outputs mean: what the metadata declares, and what follows
// from a standard last op. Nothing is inferred from a tensor's values.
#pragma once

#include <array>
#include <optional>

#include "validation/value.h"

namespace litejet::media {

/// A tensor holds (pixel - mean) / deviation. Each list has one number, or one for each channel.
/// It is empty if nothing is known.
struct Normalization {
  std::vector<double> means;
  std::vector<double> deviations;

  /// `black` stands for the pixel 0, and `white` for 255.
  static Normalization between(double black, double white);

  bool empty() const { return means.empty() && deviations.empty(); }
  /// Throws unless the lists suit so many channels.
  void check(int channels) const;
  double mean(size_t channel) const { return means[channel % means.size()]; }
  double deviation(size_t channel) const { return deviations[channel % deviations.size()]; }
};

struct InputMeaning {
  Normalization pixels;
  int sample_rate = 0;  ///< Zero if it is not known
  int sound_channels = 1;
};

struct OutputMeaning {
  std::string label_file;  ///< Packed in the model
  std::optional<double> threshold;
  Normalization pixels;
  bool holds_classes = false;  ///< As numbers, or as a score for each
};

struct BoxFormat {
  /// Left, top, right and bottom; or a corner or the centre, and then the width and height.
  enum class Kind : uint8_t { Edges, Corner, Centre };

  Kind kind = Kind::Edges;
  std::array<size_t, 4> order{0, 1, 2, 3};  ///< Where a row has each of those
  bool in_pixels = false;                   ///< Of the input. Otherwise from 0 to 1
};

/// Indices among the outputs.
struct Detector {
  size_t boxes = 0;
  size_t classes = 0;
  size_t scores = 0;
  std::optional<size_t> count;
  BoxFormat format;
  size_t class_count = 0;  ///< Zero if it is not known
};

struct Meanings {
  std::vector<InputMeaning> inputs;
  std::vector<OutputMeaning> outputs;
  std::optional<Detector> detector;
  bool keeps_state = false;  ///< A call can leave something behind for the next
  std::string problem;       ///< Why the model's metadata was not used
};

Meanings meanings_of(const validation::Model& model);

}  // namespace litejet::media
