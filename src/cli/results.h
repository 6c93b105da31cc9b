// What a model's outputs say, in words and as a picture.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/inputs.h"
#include "media/planes.h"

namespace litejet::cli {

/// A sample, and the outputs for it. Those of several calls are stacked on a new first axis.
struct Outcome {
  Given given;
  Sample outputs;
};

class Results {
 public:
  /// Reads the labels: those of --labels, or else the model's own.
  Results(const Arguments& arguments, const Model& model, media::Meanings meanings);

  /// Adds whichever of `top`, `windows`, `detections` and `areas` the outputs have.
  void describe(const Outcome& outcome, nlohmann::ordered_json& answer) const;
  /// Throws what flag would tell, if no output is known to make a picture.
  Picture picture(const Outcome& outcome) const;

 private:
  struct FoundClasses {
    size_t output = 0;
    media::ClassMap map;
  };

  const media::Labels& labels_of(size_t output) const;
  nlohmann::ordered_json label(size_t output, size_t class_index) const;
  void fit_labels_to(const media::Detector& detector);

  /// Whether any output has a score for each of its labels.
  bool describe_scores(const Outcome& outcome, nlohmann::ordered_json& answer) const;
  std::vector<media::Detection> detections(const Outcome& outcome) const;
  std::optional<FoundClasses> classes(const Outcome& outcome) const;
  Picture picture_of_boxes(const Outcome& outcome) const;

  const Arguments& arguments_;
  media::Meanings meanings_;
  media::Labels given_labels_;
  std::vector<media::Labels> own_labels_;  ///< For each output
};

}  // namespace litejet::cli
