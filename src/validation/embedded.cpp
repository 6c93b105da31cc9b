#include "validation/embedded.h"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <cstring>

#include "runtime/model_editor.h"
#include "validation/picture.h"
#include "validation/runner.h"

namespace litejet::validation {
namespace {

using runtime::items;

/// Bounds what a few bytes of a model can ask for.
constexpr int64_t kMostPixelBytes = int64_t{1} << 28;
constexpr int64_t kMostSamples = 1 << 16;

/// The op's option, or `absent`.
int64_t option(const schema::Operator& op, const char* key, int64_t absent = -1) {
  const auto* bytes = op.custom_options();
  require(bytes != nullptr && flexbuffers::VerifyBuffer(bytes->data(), bytes->size()),
          "an op's options are damaged");
  const auto value = flexbuffers::GetRoot(bytes->data(), bytes->size()).AsMap()[key];
  return value.IsIntOrUint() ? value.AsInt64() : absent;
}

Value slice(const TensorDetails& details, ByteView whole, size_t index, size_t count) {
  const ByteView part = whole.subspan(whole.size() / count * index, whole.size() / count);
  return {details, {part.begin(), part.end()}};
}

/// A string tensor is a count, the offset of each string and of the end, and the strings.
ByteView string_at(ByteView tensor, size_t index, size_t count) {
  const auto word = [&](size_t position) -> size_t {
    uint32_t number = 0;
    require(tensor.size() / 4 > position, "the list of pictures is cut short");
    std::memcpy(&number, &tensor[position * 4], 4);
    return number;
  };
  require(word(0) == count, "there are {} pictures for {} samples", word(0), count);
  const size_t start = word(index + 1);
  const size_t end = word(index + 2);
  require(start <= end && end <= tensor.size(), "picture {} lies outside its list", index);
  return tensor.subspan(start, end - start);
}

template <typename Body>
decltype(auto) reading(Status status, const Body& body) {
  return failing_as(status, [&]() -> decltype(auto) {
    try {
      return body();
    } catch (const Failure&) {
      throw;
    } catch (const Error& error) {
      fail("the model's embedded validation is unusable: {}", error.what());
    }
  });
}

}  // namespace

bool has_embedded_validation(const Model& model) {
  return runtime::find_subgraph(model, kEntryName) || runtime::find_subgraph(model, kMetricsName);
}

Embedded::Embedded(Model model) : model_(std::move(model)) {
  check_entry();
  reading(kMinibenchmarkValidationSubgraphBuildFailed, [&] {
    const auto ops = items(entry_->operators());
    const auto call = std::ranges::find_if(ops, [&](const schema::Operator* op) {
      return runtime::op_name(model_, *op) == kCallOp && option(*op, "subgraph_index") == 0;
    });
    require(call != ops.end(), "it never calls the model");
    const int64_t count = option(**call, "loop_count");
    require(count > 0 && count <= kMostSamples, "it asks for {} samples", count);
    call_ = call - ops.begin();
    sample_count_ = count;
    for (size_t i = 0; i < call_; ++i) evaluate(*ops[i]);
    samples_ = gather(**call);
  });
}

void Embedded::check_entry() {
  const std::optional<size_t> index = runtime::find_subgraph(model_, kEntryName);
  expect(index.has_value(), kMinibenchmarkValidationSubgraphNotFound,
         "the model has no subgraph named {}", kEntryName);
  entry_ = &runtime::subgraph(model_, *index);
  const std::vector<int> inputs = items(entry_->inputs());
  expect(!inputs.empty(), kMinibenchmarkValidationSubgraphHasTooFewInputs, "{} has no inputs",
         kEntryName);
  expect(!stored_data(inputs.back()).empty(), kMinibenchmarkValidationInputMissing,
         "the last input of {} holds no samples", kEntryName);
  if (!runtime::find_subgraph(model_, kMetricsName)) return;

  golden_count_ = items(runtime::subgraph(model_).outputs()).size();
  expect(inputs.size() > golden_count_, kMinibenchmarkValidationSubgraphHasTooFewInputs,
         "{} lacks a golden input for each of the model's {} outputs", kEntryName, golden_count_);
  expect(items(entry_->outputs()).size() > golden_count_,
         kMinibenchmarkValidationSubgraphHasTooFewOutputs, "{} has no metrics among its outputs",
         kEntryName);
}

ByteView Embedded::stored_data(int tensor) const {
  return runtime::data_of(model_, *entry_->tensors()->Get(tensor));
}

const std::vector<Value>& Embedded::slices_of(int tensor) {
  if (slices_.contains(tensor)) return slices_[tensor];
  require(tensor != host::kAbsent && !stored_data(tensor).empty(), "tensor {} has no value",
          tensor);
  TensorDetails details = details_of(*entry_->tensors()->Get(tensor));
  const ByteView data = stored_data(tensor);
  require(!details.shape.empty() && std::ranges::min(details.shape) > 0 &&
              details.shape[0] % sample_count_ == 0 &&
              element_count(details.shape) * element_type(details).size == data.size(),
          "tensor {} does not hold {} samples", tensor, sample_count_);
  details.shape[0] /= static_cast<int>(sample_count_);
  for (size_t s = 0; s < sample_count_; ++s) {
    slices_[tensor].push_back(slice(details, data, s, sample_count_));
  }
  return slices_[tensor];
}

Samples Embedded::gather(const schema::Operator& op) {
  Samples samples(sample_count_);
  for (const int tensor : items(op.inputs())) {
    const std::vector<Value>& slices = slices_of(tensor);
    for (size_t s = 0; s < sample_count_; ++s) samples[s].push_back(slices[s]);
  }
  return samples;
}

void Embedded::scatter(const std::vector<int>& tensors, const Samples& results) {
  require(tensors.size() == results.front().size(), "an op has {} outputs for {} results",
          tensors.size(), results.front().size());
  for (size_t k = 0; k < tensors.size(); ++k) {
    std::vector<Value>& slices = slices_[tensors[k]] = {};
    for (const Sample& result : results) slices.push_back(result[k]);
  }
}

void Embedded::decode(const schema::Operator& op) {
  const std::vector<int> inputs = items(op.inputs());
  const std::vector<int> outputs = items(op.outputs());
  require(inputs.size() == 1 && outputs.size() == 1 && std::min(inputs[0], outputs[0]) >= 0,
          "{} takes one input and gives one output", kDecodeOp);
  const int64_t channels = option(op, "channels", 3);
  require(channels == 3 || channels == 4, "pictures cannot have {} channels", channels);
  TensorDetails details = details_of(*entry_->tensors()->Get(outputs[0]));
  require(details.type == DataType::UInt8, "pictures are decoded to uint8");
  Samples pictures;
  reading(kMinibenchmarkValidationInputMissing, [&] {
    for (size_t s = 0; s < sample_count_; ++s) {
      const ByteView file = string_at(stored_data(inputs[0]), s, sample_count_);
      require(is_jpeg(file), "picture {} is not a JPEG", s);
      const Picture size = measure_picture(file);
      require(size.height == option(op, "height") && size.width == option(op, "width"),
              "picture {} is {}x{}, which is not the model's size", s, size.width, size.height);
      details.shape = {1, size.height, size.width, static_cast<int>(channels)};
      require(element_count(details.shape) * sample_count_ <= kMostPixelBytes,
              "the pictures are too large");
      const Picture picture = decode_picture(file, static_cast<int>(channels));
      pictures.push_back({slice(details, std::as_bytes(std::span(picture.pixels)), 0, 1)});
    }
  });
  scatter(outputs, pictures);
}

void Embedded::evaluate(const schema::Operator& op) {
  const std::string name = runtime::op_name(model_, op);
  if (name == kDecodeOp) return decode(op);
  Samples values = gather(op);
  if (name == "DEQUANTIZE") {
    for (Sample& sample : values) {
      require(sample.size() == 1, "DEQUANTIZE takes one input");
      sample[0] =
          stored_as({.type = DataType::Float32, .shape = sample[0].shape}, real_numbers(sample[0]));
    }
  } else {
    require(name == kCallOp && !samples_.empty(), "it has a {} op out of place", name);
    const int64_t index = option(op, "subgraph_index");
    require(index > 0 && index < model_.root().subgraphs()->size(), "it calls subgraph {}", index);
    values = Runner(runtime::with_main(model_, index), {.uses_xnnpack = false}).run_all(values);
  }
  scatter(items(op.outputs()), values);
}

Samples Embedded::goldens(const Samples& actual) const {
  const std::vector<int> inputs = items(entry_->inputs());
  const auto is_empty = [&](int tensor) { return stored_data(tensor).empty(); };
  if (std::ranges::all_of(std::span(inputs).first(golden_count_), is_empty)) return {};
  Samples golden(sample_count_);
  for (size_t k = 0; k < golden_count_; ++k) {
    const ByteView data = stored_data(inputs[k]);
    for (size_t s = 0; s < sample_count_; ++s) {
      expect(actual[s][k].data.size() * sample_count_ == data.size(),
             kMinibenchmarkValidationSubgraphInputsDontMatchOutputs,
             "the goldens of output {} have {} bytes, and each of {} samples gives {}", k,
             data.size(), sample_count_, actual[s][k].data.size());
      golden[s].push_back(slice(actual[s][k], data, s, sample_count_));
    }
  }
  return golden;
}

Embedded::Judgement Embedded::judge(const Samples& actual, const Samples& golden) {
  return reading(kMinibenchmarkValidationSubgraphBuildFailed, [&] {
    const auto ops = items(entry_->operators());
    std::vector<int> golden_tensors = items(entry_->inputs());
    golden_tensors.resize(golden_count_);
    scatter(golden_tensors, golden);
    scatter(items(ops[call_]->outputs()), actual);
    for (size_t i = call_ + 1; i < ops.size(); ++i) evaluate(*ops[i]);

    Judgement verdict;
    for (const int tensor : items(entry_->outputs())) {
      const std::string name = flatbuffers::GetString(entry_->tensors()->Get(tensor)->name());
      if (!name.starts_with(kMetricPrefix)) continue;
      std::vector<float>& values = verdict.metrics[name.substr(kMetricPrefix.size())];
      for (const Value& value : slices_of(tensor)) {
        for (const double number : real_numbers(value))
          values.push_back(static_cast<float>(number));
      }
    }
    const auto ok = verdict.metrics.extract("ok");
    expect(ok && !ok.mapped().empty(), kMinibenchmarkValidationSubgraphHasTooFewOutputs,
           "{} has no output named {}ok", kEntryName, kMetricPrefix);
    verdict.ok = std::ranges::count(ok.mapped(), 0.0F) == 0;
    return verdict;
  });
}

}  // namespace litejet::validation
