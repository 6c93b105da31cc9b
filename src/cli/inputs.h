// The files that the user gives a model. What is wrong with one is thrown with its path.
#pragma once

#include "cli/work.h"
#include "media/detections.h"
#include "media/labels.h"

namespace litejet::cli {

/// What one file for each of the model's inputs comes to.
struct Given {
  Samples calls;  ///< Several for a sound that is longer than the input

  /// The first picture. The file is empty if there is none.
  Bytes picture_file;
  media::Size picture_size;

  std::vector<double> start_seconds;  ///< Of each call. Empty without a sound
  double filled_calls = 1;            ///< The last counts by the share of it that is new sound
};

class InputReader {
 public:
  InputReader(const Arguments& arguments, Model model);

  /// The flags have replaced what the model says.
  const media::Meanings& meanings() const { return meanings_; }

  size_t sample_count() const {
    return inputs_.empty() ? 0 : arguments_.inputs.size() / inputs_.size();
  }
  std::span<const std::string> files_of(size_t sample) const;
  Given read(size_t sample) const;

  /// Every call of every sample.
  Samples all_samples() const;
  /// The first call of the only sample that is given, or else a generated one.
  Sample one_sample() const;

  struct Jpegs {
    std::vector<Bytes> files;
    media::Normalization pixels;
  };
  /// At the size of the model's input. There are no files unless all are pictures, and the stock
  /// format can carry those for this model.
  Jpegs as_jpegs() const;

 private:
  std::vector<Value> convert(ByteView file, size_t input, Given& given) const;

  const Arguments& arguments_;
  Model model_;
  media::Meanings meanings_;
  std::vector<TensorDetails> inputs_;  ///< Empty if no files are given
};

media::Labels read_label_file(const std::string& path);

}  // namespace litejet::cli
