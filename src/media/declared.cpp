#include "media/declared.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "metadata_generated.h"
#include "runtime/schema.h"

namespace litejet::media {
namespace {

using runtime::items;
using Declarations = std::vector<const metadata::Tensor*>;

template <typename Properties>
const Properties* properties_of(const metadata::Tensor& tensor) {
  return tensor.content() != nullptr ? tensor.content()->properties_as<Properties>() : nullptr;
}

template <typename Step>
const Step* step_of(const metadata::Tensor& tensor) {
  for (const metadata::Processing* processing : items(tensor.processing())) {
    if (const Step* step = processing->step_as<Step>()) return step;
  }
  return nullptr;
}

/// Of several, such as translations, the first is the default.
std::string label_file_of(const metadata::Tensor& tensor) {
  for (const metadata::PackedFile* file : items(tensor.files())) {
    if (file->kind() == metadata::FileKind_AxisLabels ||
        file->kind() == metadata::FileKind_ValueLabels) {
      return flatbuffers::GetString(file->name());
    }
  }
  return "";
}

Normalization normalization_of(const metadata::Tensor& tensor) {
  const auto* const step = step_of<metadata::Normalization>(tensor);
  if (step == nullptr) return {};
  const std::vector<float> means = items(step->means());
  const std::vector<float> deviations = items(step->deviations());
  require(!means.empty() && !deviations.empty() &&
              std::ranges::all_of(means, [](float mean) { return std::isfinite(mean); }) &&
              std::ranges::all_of(deviations, [](float each) { return std::isnormal(each); }),
          "it lacks a usable mean or deviation");
  return {{means.begin(), means.end()}, {deviations.begin(), deviations.end()}};
}

Normalization range_of(const metadata::Tensor& tensor) {
  if (tensor.range() == nullptr) return {};
  const std::vector<float> lowest = items(tensor.range()->lowest());
  const std::vector<float> highest = items(tensor.range()->highest());
  if (lowest.size() != 1 || highest.size() != 1 || !(lowest[0] < highest[0])) return {};
  return Normalization::between(lowest[0], highest[0]);
}

void declare(InputMeaning& input, const metadata::Tensor& tensor) {
  input.pixels = normalization_of(tensor);
  if (const auto* audio = properties_of<metadata::Audio>(tensor)) {
    require(std::in_range<int>(audio->sample_rate()) && std::in_range<int16_t>(audio->channels()),
            "its sample rate or channels are out of range");
    input.sample_rate = static_cast<int>(audio->sample_rate());
    input.sound_channels = std::max(static_cast<int>(audio->channels()), 1);
  }
}

void declare(OutputMeaning& output, const metadata::Tensor& tensor, bool is_float) {
  output.label_file = label_file_of(tensor);
  // Calibration is not applied, and a threshold beside it is for calibrated scores.
  const auto* const threshold = step_of<metadata::Threshold>(tensor);
  if (threshold != nullptr && step_of<metadata::Calibration>(tensor) == nullptr) {
    output.threshold = threshold->score();
  }
  // For a quantized tensor, writers disagree on whether these are of real or stored values.
  if (properties_of<metadata::Image>(tensor) == nullptr || !is_float) return;
  if (Normalization own = normalization_of(tensor); !own.empty()) output.pixels = std::move(own);
  if (output.pixels.empty()) output.pixels = range_of(tensor);
}

BoxFormat format_of(const metadata::Boxes& boxes) {
  require(boxes.kind() >= metadata::BoxKind_Edges && boxes.kind() <= metadata::BoxKind_Centre,
          "its boxes are of an unknown kind");
  BoxFormat format{.kind = static_cast<BoxFormat::Kind>(boxes.kind() - metadata::BoxKind_Edges),
                   .in_pixels = boxes.in_pixels()};
  if (const std::vector<uint32_t> order = items(boxes.order()); !order.empty()) {
    require(std::ranges::is_permutation(order, format.order), "its boxes have the order {}",
            join(order));
    std::ranges::copy(order, format.order.begin());
  }
  return format;
}

/// By the names that metadata writers give the outputs.
std::optional<Detector> declared_detector(const Declarations& outputs) {
  const auto find = [&](const auto& matches) -> std::optional<size_t> {
    const auto found = std::ranges::find_if(outputs, matches);
    return found != outputs.end() ? std::optional(found - outputs.begin()) : std::nullopt;
  };
  const auto named = [&](std::string_view name, std::string_view older_name) {
    return find([&](const metadata::Tensor* tensor) {
      const std::string own = flatbuffers::GetString(tensor->name());
      return own == name || own == older_name;
    });
  };
  const auto boxes = find([](const metadata::Tensor* tensor) {
    return properties_of<metadata::Boxes>(*tensor) != nullptr;
  });
  const auto classes = named("category", "classes");
  const auto scores = named("score", "scores");
  if (!boxes || !classes || !scores) return std::nullopt;
  return Detector{.boxes = *boxes,
                  .classes = *classes,
                  .scores = *scores,
                  .count = named("number of detections", "num_detections"),
                  .format = format_of(*properties_of<metadata::Boxes>(*outputs[*boxes]))};
}

}  // namespace

Meanings with_declarations(Meanings meanings, const validation::Model& model) {
  const std::optional<size_t> buffer = runtime::find_metadata(model);
  const ByteView stored =
      buffer ? runtime::data_of(model, *model.root().buffers()->Get(*buffer)) : ByteView();
  if (stored.empty()) return meanings;
  const Bytes aligned(stored.begin(), stored.end());
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(aligned.data()), aligned.size());
  require(metadata::VerifyModelBuffer(verifier), "it is damaged");
  const auto graphs = items(metadata::GetModel(aligned.data())->subgraphs());
  if (graphs.empty()) return meanings;

  const Declarations inputs = items(graphs.front()->inputs());
  const Declarations outputs = items(graphs.front()->outputs());
  require((inputs.empty() || inputs.size() == meanings.inputs.size()) &&
              (outputs.empty() || outputs.size() == meanings.outputs.size()),
          "it describes {} inputs and {} outputs, and the model has {} and {}", inputs.size(),
          outputs.size(), meanings.inputs.size(), meanings.outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) declare(meanings.inputs[i], *inputs[i]);
  const schema::SubGraph& graph = runtime::subgraph(model);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const schema::Tensor& tensor = *graph.tensors()->Get(graph.outputs()->Get(i));
    declare(meanings.outputs[i], *outputs[i], tensor.type() == schema::Type_Float32);
  }
  if (!meanings.detector) meanings.detector = declared_detector(outputs);
  return meanings;
}

}  // namespace litejet::media
