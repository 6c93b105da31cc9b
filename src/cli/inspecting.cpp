// The verbs that describe devices and models.
#include "cli/describing.h"
#include "cli/inputs.h"
#include "cli/verbs.h"
#include "litejet/litejet.h"
#include "runtime/schema.h"

namespace litejet::cli {
namespace {

/// In the subgraph's order, which is that of the files, and by the signature's names.
Json signature_tensors(const schema::SubGraph& graph, const std::vector<int>& tensors,
                       const std::vector<const schema::NamedTensor*>& names) {
  Json rows = Json::array();
  for (const int index : tensors) {
    const schema::Tensor& tensor = *graph.tensors()->Get(index);
    TensorDetails details = details_of(tensor);
    details.signature = runtime::items(tensor.shape_signature());
    const auto named = std::ranges::find(names, index, &schema::NamedTensor::tensor);
    if (named != names.end()) details.name = flatbuffers::GetString((*named)->name());
    rows.push_back(holds_real_numbers(details) ? describe_tensor(details)
                                               : Json{{"name", details.name}, {"type", nullptr}});
  }
  return rows;
}

Json describe_signatures(const Model& model) {
  using runtime::items;
  Json all = Json::array();
  for (const schema::Signature* signature : items(model.root().signatures())) {
    const schema::SubGraph& graph = runtime::subgraph(model, signature->subgraph());
    all.push_back(
        {{"signature", flatbuffers::GetString(signature->key())},
         {"inputs", signature_tensors(graph, items(graph.inputs()), items(signature->inputs()))},
         {"outputs",
          signature_tensors(graph, items(graph.outputs()), items(signature->outputs()))}});
  }
  return all;
}

Json phrase(const std::vector<std::string>& facts) {
  return facts.empty() ? Json() : Json(join(facts, "; "));
}

Json describe_meaning(const media::InputMeaning& input) {
  std::vector<std::string> facts;
  const auto add = [&](const char* name, const std::vector<double>& numbers) {
    if (numbers.empty()) return;
    facts.push_back(
        text("{} {}", name, join(std::vector<float>(numbers.begin(), numbers.end()), ",")));
  };
  add("mean", input.pixels.means);
  add("std", input.pixels.deviations);
  if (input.sample_rate != 0) {
    facts.push_back(text("{}-channel sound at {} Hz", input.sound_channels, input.sample_rate));
  }
  return phrase(facts);
}

Json describe_meaning(const media::Meanings& meanings, size_t output) {
  std::vector<std::string> facts;
  if (const auto& detector = meanings.detector) {
    if (output == detector->boxes) facts.emplace_back("the detections' boxes");
    if (output == detector->classes) facts.emplace_back("the detections' classes");
    if (output == detector->scores) facts.emplace_back("the detections' scores");
    if (output == detector->count) facts.emplace_back("the number of detections");
  }
  const std::string& labels = meanings.outputs[output].label_file;
  if (!labels.empty()) facts.push_back(text("labels in the model's {}", labels));
  return phrase(facts);
}

}  // namespace

void devices(const Arguments& arguments, Json& answer) {
  show_progress("trying each device");
  const std::unique_ptr<char, void (*)(char*)> list(LitejetDevices(keys_of(arguments).c_str()),
                                                    LitejetFreeText);
  require(list != nullptr, "{}", LitejetLastError());
  const Json entries = Json::parse(list.get());
  if (arguments.wants_json) {
    answer = entries;
    return;
  }
  // Names and reasons are too long for a table.
  for (Json entry : entries) {
    const std::string backend = entry.at("backend");
    const Json index = entry.at("index");
    for (const char* key : {"backend", "index"}) entry.erase(key);
    if (entry.at("name").is_null())
      entry = {{"recommended", false}, {"reason", entry.at("reason")}};
    answer[index.is_null() ? backend : text("{} device {}", backend, dump(index))] = entry;
  }
}

void inspect(const Arguments& arguments, Json& answer) {
  const Model model = load_model(arguments);
  const InputReader reader(arguments, model);
  const Sample sample = reader.one_sample();
  Runner runner(model, gpu_setup(arguments));
  // A partition with dynamic tensors is planned only when it runs.
  const Sample outputs = runner.run_all({sample}).front();
  describe_delegate(runner, answer);
  const Json report = report_of(runner);
  for (const char* key : {"kernels", "device_bytes", "ops_declined"}) {
    if (report.contains(key)) answer[key] = report[key];
  }
  const std::vector<TensorDetails> inputs = runner.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    answer["inputs"].emplace_back(describe_tensor(inputs[i]))["meaning"] =
        describe_meaning(reader.meanings().inputs[i]);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    answer["outputs"].emplace_back(describe_tensor(outputs[i]))["meaning"] =
        describe_meaning(reader.meanings(), i);
  }
  answer["signatures"] = describe_signatures(model);
}

}  // namespace litejet::cli
