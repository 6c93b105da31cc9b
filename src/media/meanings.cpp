#include "media/meanings.h"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>

#include "base/error.h"
#include "media/declared.h"
#include "runtime/schema.h"

namespace litejet::media {
namespace {

using validation::Model;

/// The op that gives a tensor its values, past those that only move, resize or convert them.
struct Origin {
  const schema::Operator* op = nullptr;
  std::string name;
  size_t result = 0;  ///< Among the op's outputs
};

Origin origin_of(const Model& model, int tensor) {
  constexpr auto kCarriers = std::to_array<std::string_view>(
      {"CAST", "DEQUANTIZE", "EXPAND_DIMS", "QUANTIZE", "RESHAPE", "RESIZE_BILINEAR",
       "RESIZE_NEAREST_NEIGHBOR", "SQUEEZE", "TRANSPOSE"});
  const auto ops = runtime::items(runtime::subgraph(model).operators());
  for (auto op = ops.rbegin(); op != ops.rend(); ++op) {
    const std::vector<int> results = runtime::items((*op)->outputs());
    const auto found = std::ranges::find(results, tensor);
    if (found == results.end()) continue;
    const std::string name = runtime::op_name(model, **op);
    if (std::ranges::count(kCarriers, name) == 0 ||
        flatbuffers::VectorLength((*op)->inputs()) == 0) {
      return {*op, name, static_cast<size_t>(found - results.begin())};
    }
    tensor = (*op)->inputs()->Get(0);
  }
  return {};
}

size_t class_count_of(const schema::Operator& op) {
  const auto* const options = op.custom_options();
  if (options == nullptr || !flexbuffers::VerifyBuffer(options->data(), options->size())) return 0;
  return flexbuffers::GetRoot(options->data(), options->size()).AsMap()["num_classes"].AsUInt32();
}

/// That op gives boxes, classes, scores and their count.
std::optional<Detector> standard_detector(const std::vector<Origin>& origins) {
  const auto find = [&](size_t result) -> std::optional<size_t> {
    for (size_t i = 0; i < origins.size(); ++i) {
      if (origins[i].name == "TFLite_Detection_PostProcess" && origins[i].result == result)
        return i;
    }
    return std::nullopt;
  };
  if (!find(0) || !find(1) || !find(2)) return std::nullopt;
  return Detector{.boxes = *find(0),
                  .classes = *find(1),
                  .scores = *find(2),
                  .count = find(3),
                  .format = {.order = {1, 0, 3, 2}},
                  .class_count = class_count_of(*origins[*find(0)].op)};
}

bool keeps_state(const Model& model) {
  for (const schema::SubGraph* graph : *model.root().subgraphs()) {
    if (std::ranges::any_of(runtime::items(graph->tensors()), &schema::Tensor::is_variable)) {
      return true;
    }
    for (const schema::Operator* op : runtime::items(graph->operators())) {
      if (runtime::op_name(model, *op) == "ASSIGN_VARIABLE") return true;
    }
  }
  return false;
}

}  // namespace

Normalization Normalization::between(double black, double white) {
  const double deviation = 255 / (white - black);
  return {{-black * deviation}, {deviation}};
}

void Normalization::check(int channels) const {
  for (const std::vector<double>* list : {&means, &deviations}) {
    require(list->size() == 1 || std::cmp_equal(list->size(), channels),
            "there are {} {} for {} channels", list->size(),
            list == &means ? "means" : "deviations", channels);
  }
}

Meanings meanings_of(const Model& model) {
  const schema::SubGraph& graph = runtime::subgraph(model);
  Meanings meanings{.keeps_state = keeps_state(model)};
  meanings.inputs.resize(flatbuffers::VectorLength(graph.inputs()));
  std::vector<Origin> origins;
  for (const int tensor : runtime::items(graph.outputs())) {
    const std::string& op = origins.emplace_back(origin_of(model, tensor)).name;
    OutputMeaning& output = meanings.outputs.emplace_back();
    if (op == "LOGISTIC") output.pixels = Normalization::between(0, 1);
    if (op == "TANH") output.pixels = Normalization::between(-1, 1);
    output.holds_classes = op == "ARG_MAX" || op == "SOFTMAX" || op == "LOG_SOFTMAX";
  }
  meanings.detector = standard_detector(origins);
  try {
    return with_declarations(meanings, model);
  } catch (const Error& error) {
    meanings.problem = error.what();
    return meanings;
  }
}

}  // namespace litejet::media
