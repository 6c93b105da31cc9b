#include "cli/results.h"

#include "cli/describing.h"
#include "media/archive.h"
#include "media/drawing.h"
#include "media/feeding.h"
#include "media/photo.h"

namespace litejet::cli {
namespace {

constexpr size_t kDefaultTop = 5;
constexpr double kDefaultDetectionThreshold = 0.5;

/// The first input that can be a picture, as it was fed.
struct FedPicture {
  media::Size size{1, 1};
  bool is_planar = false;
};

FedPicture fed_picture(const Given& given) {
  for (const Value& value : given.calls.front()) {
    TensorDetails input = value;
    input.signature = input.shape;
    if (const auto layout = media::picture_layout(input)) {
      const size_t rows = layout->row_axis();
      return {{input.shape[rows], input.shape[rows + 1]}, layout->is_planar};
    }
  }
  return {};
}

bool names_background(const std::string& label) {
  const std::string name = lower_case(label);
  return contains(name, "background") || name == "???" || name == "unlabeled";
}

/// The size of the user's picture, if one was given.
media::Size shown_size(const Given& given, media::Size otherwise) {
  return given.picture_file.empty() ? otherwise : given.picture_size;
}

}  // namespace

Results::Results(const Arguments& arguments, const Model& model, media::Meanings meanings)
    : arguments_(arguments), meanings_(std::move(meanings)), own_labels_(meanings_.outputs.size()) {
  if (!arguments.labels.empty()) given_labels_ = read_label_file(arguments.labels);
  for (size_t i = 0; i < own_labels_.size(); ++i) {
    const std::string& name = meanings_.outputs[i].label_file;
    try {
      if (!name.empty())
        own_labels_[i] = media::read_labels(media::packed_file(model.bytes(), name));
    } catch (const Error& error) {
      if (given_labels_.empty())
        note(text("the model's {} is not used, since {}", name, error.what()));
    }
  }
  if (meanings_.detector) fit_labels_to(*meanings_.detector);
}

/// An SSD's outputs do not count the background, and some of its label files do.
void Results::fit_labels_to(const media::Detector& detector) {
  media::Labels& own = own_labels_[detector.classes];
  const size_t count = detector.class_count != 0 ? detector.class_count : own.size();
  if (count == 0) return;
  for (media::Labels* labels : {&own, &given_labels_}) {
    if (labels->size() == count + 1 && names_background(labels->front()))
      labels->erase(labels->begin());
  }
  expect(given_labels_.empty() || given_labels_.size() == count,
         kMinibenchmarkValidationInputMissing,
         "{}: it has {} labels, one on each line, but the model detects {} classes",
         arguments_.labels, given_labels_.size(), count);
}

const media::Labels& Results::labels_of(size_t output) const {
  return given_labels_.empty() ? own_labels_[output] : given_labels_;
}

Json Results::label(size_t output, size_t class_index) const {
  const media::Labels& labels = labels_of(output);
  if (class_index < labels.size()) return labels[class_index];
  expect(given_labels_.empty(), kMinibenchmarkValidationInputMissing,
         "{}: it has {} labels, one on each line, but the model gives the class {}",
         arguments_.labels, labels.size(), class_index);
  return nullptr;
}

bool Results::describe_scores(const Outcome& outcome, Json& answer) const {
  const Given& given = outcome.given;
  std::vector<size_t> scored;
  for (size_t i = 0; i < outcome.outputs.size(); ++i) {
    const Shape& shape = outcome.outputs[i].shape;
    const size_t count = labels_of(i).size();
    const bool has_rows_in_time =
        !given.start_seconds.empty() && !shape.empty() && std::cmp_equal(shape.back(), count);
    const bool is_match = has_rows_in_time || element_count(shape) == count * given.calls.size();
    if (count > 0 && is_match && (given_labels_.empty() || scored.empty())) scored.push_back(i);
  }
  for (const size_t output : scored) {
    const auto row_of = [&](Json row, const media::Score& score) {
      if (scored.size() > 1) row["output"] = outcome.outputs[output].name;
      row.update({{"class", score.index},
                  {"score", number(score.value)},
                  {"label", label(output, score.index)}});
      return row;
    };
    const std::vector<double> all = real_numbers(outcome.outputs[output]);
    const size_t count = labels_of(output).size();
    const size_t per_call = all.size() / given.calls.size();
    const size_t rows_per_call = per_call / count;
    const double threshold =
        arguments_.threshold.value_or(meanings_.outputs[output].threshold.value_or(-INFINITY));
    if (!answer.contains("top")) answer["top"] = Json::array();
    const auto means =
        media::mean_of_rows(all, count, given.filled_calls * static_cast<double>(rows_per_call));
    for (const media::Score& score :
         media::best_scores(means, arguments_.top.value_or(kDefaultTop))) {
      if (score.value >= threshold) answer["top"].push_back(row_of(Json::object(), score));
    }
    for (size_t call = 0; given.calls.size() > 1 && call < given.calls.size(); ++call) {
      const auto scores = media::mean_of_rows(std::span(all).subspan(call * per_call, per_call),
                                              count, static_cast<double>(rows_per_call));
      const Json start{{"start_seconds", given.start_seconds[call]}};
      for (const media::Score& score : media::best_scores(scores, 1)) {
        if (score.value >= threshold) answer["windows"].push_back(row_of(start, score));
      }
    }
  }
  return !scored.empty();
}

std::vector<media::Detection> Results::detections(const Outcome& outcome) const {
  const media::Detector& detector = *meanings_.detector;
  const double threshold = arguments_.threshold.value_or(
      meanings_.outputs[detector.scores].threshold.value_or(kDefaultDetectionThreshold));
  auto found =
      read_detections(detector, outcome.outputs, threshold, fed_picture(outcome.given).size);
  found.resize(std::min(found.size(), arguments_.top.value_or(found.size())));
  return found;
}

auto Results::classes(const Outcome& outcome) const -> std::optional<FoundClasses> {
  for (size_t i = 0; arguments_.range.empty() && i < outcome.outputs.size(); ++i) {
    const auto planes = media::planes_of(outcome.outputs[i], fed_picture(outcome.given).is_planar);
    if (!planes || (planes->channels == 1 && !planes->holds_whole_numbers)) continue;
    const size_t labels = labels_of(i).size();
    const bool is_labelled =
        planes->channels == 1 ? labels > 1 : std::cmp_equal(planes->channels, labels);
    const bool is_standard =
        meanings_.outputs[i].holds_classes && !outcome.given.picture_file.empty();
    const bool has_other_labels = !given_labels_.empty() && !is_labelled;
    if (!has_other_labels && (arguments_.wants_classes || is_labelled || is_standard)) {
      return FoundClasses{i, to_classes(outcome.outputs[i], *planes)};
    }
  }
  return std::nullopt;
}

void Results::describe(const Outcome& outcome, Json& answer) const {
  if (meanings_.detector) {
    const media::Size size = shown_size(outcome.given, fed_picture(outcome.given).size);
    const auto place = [](double share, int pixels) {
      return pixels > 1 ? Json(std::lround(share * pixels)) : Json(share);
    };
    answer["detections"] = Json::array();
    for (const media::Detection& box : detections(outcome)) {
      answer["detections"].push_back(
          {{"class", box.class_index},
           {"score", number(box.score)},
           {"label", label(meanings_.detector->classes, box.class_index)},
           {"left", place(box.left, size.width)},
           {"top", place(box.top, size.height)},
           {"right", place(box.right, size.width)},
           {"bottom", place(box.bottom, size.height)}});
    }
    return;
  }
  if (describe_scores(outcome, answer) && !given_labels_.empty()) return;
  if (const auto found = classes(outcome)) {
    for (const auto [index, share] : areas_of(found->map)) {
      const auto [red, green, blue] = media::colour_of(index);
      answer["areas"].push_back({{"class", index},
                                 {"percent", 100 * share},
                                 {"label", label(found->output, index)},
                                 {"colour", text("#{:02x}{:02x}{:02x}", red, green, blue)}});
    }
    return;
  }
  std::vector<std::string> counts;
  for (const Value& output : outcome.outputs) {
    const auto planes = media::planes_of(output, fed_picture(outcome.given).is_planar);
    counts.push_back(
        planes && planes->channels > 1
            ? text("{} scores for each pixel", planes->channels)
            : text("{} scores", element_count(output.shape) / outcome.given.calls.size()));
  }
  expect(given_labels_.empty(), kMinibenchmarkValidationInputMissing,
         "{}: it has {} labels, one on each line, but the model gives {}", arguments_.labels,
         given_labels_.size(), join(counts, " or "));
  require(!arguments_.wants_classes, "no output has a class, or scores, for each pixel");
}

Picture Results::picture_of_boxes(const Outcome& outcome) const {
  require(!outcome.given.picture_file.empty(), "there is no picture to draw the boxes on");
  Picture picture = media::read_photo(outcome.given.picture_file, 3);
  const std::vector<media::Detection> found = detections(outcome);
  for (const media::Detection& box : found) draw_box(picture, box);
  // The best one's caption is drawn last, on top.
  for (auto box = found.rbegin(); box != found.rend(); ++box) {
    const Json name = label(meanings_.detector->classes, box->class_index);
    const std::string caption =
        name.is_null() ? text("class {}", box->class_index) : name.get<std::string>();
    draw_caption(picture, *box, text("{} {:.2f}", caption, box->score));
  }
  return picture;
}

Picture Results::picture(const Outcome& outcome) const {
  const std::vector<double>& range = arguments_.range;
  if (meanings_.detector && range.empty()) return picture_of_boxes(outcome);
  if (const auto found = classes(outcome)) {
    return to_picture(found->map, shown_size(outcome.given, found->map.size));
  }
  std::string advice;
  for (size_t i = 0; i < outcome.outputs.size(); ++i) {
    const Value& output = outcome.outputs[i];
    const auto planes = media::planes_of(output, fed_picture(outcome.given).is_planar);
    if (!planes) continue;
    const media::Normalization pixels = range.empty()
                                            ? meanings_.outputs[i].pixels
                                            : media::Normalization::between(range[0], range[1]);
    const bool has_colours =
        planes->channels == 1 || planes->channels == 3 || planes->channels == 4;
    const bool holds_bytes = output.type == DataType::UInt8 || output.type == DataType::Int8;
    if (has_colours && (!pixels.empty() || (holds_bytes && output.shape.size() == 4))) {
      const Picture own = to_picture(output, *planes, pixels);
      // A mask is for laying over the picture that it was made from.
      const media::Size size =
          planes->channels == 1 ? shown_size(outcome.given, planes->size) : planes->size;
      return resize_picture(own, size.height, size.width);
    }
    if (!advice.empty()) continue;
    advice = text("; if '{}' is {}", output.name,
                  has_colours ? "an image or a mask, give --range BLACK,WHITE"
                              : "a score for each class and pixel, give --classes or --labels");
  }
  fail("no output is known to be a picture{}", advice);
}

}  // namespace litejet::cli
