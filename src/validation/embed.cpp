#include "validation/embed.h"

#include <algorithm>
#include <cmath>

#include "validation/embedded.h"
#include "validation/failure.h"
#include "validation/metrics_graph.h"
#include "validation/picture.h"

namespace litejet::validation {
namespace {

/// The entry's tensors that hold the samples, and those that go to the model.
struct Feed {
  std::vector<int> stored;
  std::vector<int> given;
};

NewTensor stacked(NewTensor tensor, size_t count) {
  if (tensor.shape.empty()) tensor.shape = {1};
  tensor.shape[0] *= static_cast<int>(count);
  return tensor;
}

/// For one of the first subgraph's tensors, with the shape that it had in a run.
NewTensor like(const Model& model, int index, const Value& value) {
  return {runtime::subgraph(model).tensors()->Get(index)->type(), value.shape, value.name,
          value.scale, value.zero_point};
}

/// One tensor of every sample.
Bytes concatenate(const Samples& samples, size_t position) {
  Bytes all;
  for (const Sample& sample : samples) {
    const Value& value = sample[position];
    expect(value.shape == samples[0][position].shape, kMinibenchmarkValidationInputMissing,
           "embedded samples must agree in shape, and '{}' is [{}] and [{}]", value.name,
           join(samples[0][position].shape, ","), join(value.shape, ","));
    all.insert(all.end(), value.data.begin(), value.data.end());
  }
  return all;
}

Bytes string_tensor(const std::vector<Bytes>& strings) {
  std::vector<uint32_t> header{static_cast<uint32_t>(strings.size()),
                               static_cast<uint32_t>(4 * (strings.size() + 2))};
  for (const Bytes& string : strings) header.push_back(header.back() + string.size());
  const ByteView start = std::as_bytes(std::span(header));
  Bytes tensor(start.begin(), start.end());
  for (const Bytes& string : strings) tensor.insert(tensor.end(), string.begin(), string.end());
  return tensor;
}

void check_comparable(const Value& golden, const NewTensor& declared) {
  const auto is_finite = [](double number) { return std::isfinite(number); };
  expect(std::ranges::all_of(real_numbers(golden), is_finite) &&
             (golden.type == DataType::Float32) == (declared.type == schema::Type_Float32),
         kMinibenchmarkValidationSubgraphBuildFailed,
         "the output '{}' is infinite, NaN or complex, which embedded metrics cannot compare",
         golden.name);
}

template <typename WriteFeed>
Model write(const Model& model, const Samples& samples, const EmbedOptions& options,
            const WriteFeed& write_feed) {
  expect(!has_embedded_validation(model), kMinibenchmarkValidationSubgraphBuildFailed,
         "the model carries validation already; start from the model that it was made from");
  const Answers answers = Reference(model).answer(samples);
  const size_t count = samples.size();
  runtime::ModelEditor editor(model);
  SubgraphWriter entry(editor);
  const auto call = [&](int subgraph, const std::vector<int>& from, const std::vector<int>& to) {
    entry.custom(kCallOp, from, to,
                 {{"subgraph_index", subgraph}, {"loop_count", static_cast<int>(count)}});
  };
  const Feed feed = write_feed(entry);

  std::vector<NewTensor> results;
  std::vector<int> outputs;
  for (const int index : runtime::items(runtime::subgraph(model).outputs())) {
    results.push_back(like(model, index, answers.golden[0][results.size()]));
    outputs.push_back(entry.add(stacked(results.back(), count)));
  }
  call(0, feed.given, outputs);
  if (!options.has_metrics) {
    entry.finish(kEntryName, feed.stored, outputs);
    return editor.finish();
  }

  std::vector<int> inputs;
  std::vector<int> compared = outputs;
  std::vector<Tolerance> tolerances;
  const Rounding rounding{options.allows_16_bits, has_quantized_tensors(model)};
  for (size_t k = 0; k < results.size(); ++k) {
    for (const Sample& sample : answers.golden) check_comparable(sample[k], results[k]);
    const Bytes data = concatenate(answers.golden, k);
    NewTensor golden = stacked(results[k], count);
    golden.name = "golden/" + golden.name;
    if (options.has_goldens) golden.data = data;
    inputs.push_back(compared.emplace_back(entry.add(golden)));
    tolerances.push_back(tolerance_of(answers, k, rounding));
    tolerances[k].limit = options.max_error.value_or(tolerances[k].limit);
    if (tolerances[k].step == 0) continue;
    results[k] = {.shape = results[k].shape};
    for (int* tensor : {&compared[k], &compared.back()}) {
      *tensor = entry.apply("DEQUANTIZE", {*tensor}, stacked(results[k], count));
    }
  }
  const Shape each{static_cast<int>(count)};
  const std::vector<int> metrics{
      entry.add({schema::Type_Float32, each, text("{}error", kMetricPrefix)}),
      entry.add({schema::Type_Bool, each, text("{}ok", kMetricPrefix)})};
  call(static_cast<int>(model.root().subgraphs()->size()) + 1, compared, metrics);
  inputs.insert(inputs.end(), feed.stored.begin(), feed.stored.end());
  outputs.insert(outputs.end(), metrics.begin(), metrics.end());
  entry.finish(kEntryName, inputs, outputs);
  write_metrics_graph(editor, results, tolerances);
  return editor.finish();
}

}  // namespace

Model embed(const Model& model, const Samples& samples, const EmbedOptions& options) {
  return write(model, samples, options, [&](SubgraphWriter& entry) {
    std::vector<int> tensors;
    for (const int index : runtime::items(runtime::subgraph(model).inputs())) {
      const Bytes data = concatenate(samples, tensors.size());
      NewTensor tensor = stacked(like(model, index, samples[0][tensors.size()]), samples.size());
      tensor.data = data;
      tensors.push_back(entry.add(tensor));
    }
    expect(!tensors.empty(), kMinibenchmarkValidationInputMissing, "the model has no inputs");
    return Feed{tensors, tensors};
  });
}

bool takes_jpegs(const std::vector<TensorDetails>& inputs) {
  if (inputs.size() != 1) return false;
  const DataType type = inputs[0].type;
  const Shape& shape = inputs[0].signature;
  return (type == DataType::UInt8 || type == DataType::Float32) && shape.size() == 4 &&
         inputs[0].shape[0] == 1 && shape[1] > 0 && shape[2] > 0 &&
         (shape[3] == 3 || shape[3] == 4);
}

Model embed_jpegs(const Model& model, const std::vector<Bytes>& jpegs, float scale, int zero_point,
                  const EmbedOptions& options) {
  const TensorDetails input = inputs_of(model).front();
  const bool is_float = input.type == DataType::Float32;
  const Shape& shape = input.shape;
  const int count = static_cast<int>(jpegs.size());
  // The goldens must come from the pixels that validation will decode.
  Samples samples;
  for (const Bytes& jpeg : jpegs) {
    std::vector<double> numbers;
    for (const int pixel : decode_picture(jpeg, shape[3]).pixels) {
      numbers.push_back(is_float ? (pixel - zero_point) * double{scale} : pixel);
    }
    samples.push_back({stored_as(input, numbers)});
  }
  return write(model, samples, options, [&](SubgraphWriter& entry) {
    const Bytes list = string_tensor(jpegs);
    const int files = entry.add({schema::Type_String, {count}, "jpegs", 0, 0, list});
    const NewTensor pixels{schema::Type_UInt8, shape, "pixels", is_float ? scale : input.scale,
                           is_float ? zero_point : input.zero_point};
    int pictures = entry.add(stacked(pixels, count));
    entry.custom(
        kDecodeOp, {files}, {pictures},
        {{"height", shape[1]}, {"width", shape[2]}, {"channels", shape[3]}, {"num_images", count}});
    if (is_float)
      pictures = entry.apply("DEQUANTIZE", {pictures}, stacked({.shape = shape}, count));
    return Feed{{files}, {pictures}};
  });
}

}  // namespace litejet::validation
