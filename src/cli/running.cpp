// The verbs that look at devices and at one inference.
#include <filesystem>
#include <numeric>

#include "cli/describing.h"
#include "cli/inputs.h"
#include "cli/verbs.h"
#include "litejet/litejet.h"
#include "media/npy.h"

namespace litejet::cli {
namespace {

constexpr size_t kValuesShown = 6;

/// The range is that of the finite values.
Json summarize(const Value& output) {
  std::vector<double> values = real_numbers(output);
  Json first_values = Json::array();
  for (size_t i = 0; i < std::min(values.size(), kValuesShown); ++i)
    first_values.push_back(number(values[i]));
  const size_t total = values.size();
  const size_t nans = std::erase_if(values, [](double value) { return std::isnan(value); });
  const size_t infinities = std::erase_if(values, [](double value) { return std::isinf(value); });
  if (values.size() < total) {
    note(text("of the {} values of the output '{}', {} are NaN and {} infinite", total, output.name,
              nans, infinities));
  }
  Json summary = describe_tensor(output);
  summary["min"] = values.empty() ? Json() : Json(std::ranges::min(values));
  summary["max"] = values.empty() ? Json() : Json(std::ranges::max(values));
  summary["nan"] = nans;
  summary["infinite"] = infinities;
  summary["first_values"] = first_values;
  return summary;
}

/// None is written if one would replace an input.
void save(const Sample& outputs, const Arguments& arguments) {
  std::filesystem::create_directories(arguments.output);
  const auto path = [&](size_t i) { return text("{}/{}.npy", arguments.output, i); };
  for (size_t i = 0; i < outputs.size(); ++i) require_not_an_input(arguments, path(i));
  for (size_t i = 0; i < outputs.size(); ++i)
    write_file(arguments, path(i), media::write_npy(outputs[i]));
}

std::vector<std::string> checked_labels(const std::string& path) {
  const std::vector<std::string> labels = read_labels(path);
  for (size_t i = 0; i < labels.size(); ++i) {
    expect(Json::parse(dump(labels[i])) == labels[i], kMinibenchmarkValidationInputMissing,
           "{}: line {} is not UTF-8; save the file as UTF-8", path, i + 1);
  }
  return labels;
}

Json top_labels(const Sample& outputs, const std::vector<std::string>& labels,
                const Arguments& arguments) {
  std::vector<size_t> counts;
  for (const Value& output : outputs) counts.push_back(element_count(output.shape));
  const auto match = std::ranges::find(counts, labels.size());
  expect(match != counts.end(), kMinibenchmarkValidationInputMissing,
         "{}: it has {} labels, one on each line, but the model gives {} scores", arguments.labels,
         labels.size(), join(counts, " or "));
  const std::vector<double> scores = real_numbers(outputs[match - counts.begin()]);
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t i) { return std::isnan(scores[i]); });
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return scores[i]; });
  order.resize(std::min(order.size(), arguments.top));
  Json top = Json::array();
  for (const size_t i : order) {
    top.push_back({{"class", i}, {"score", number(scores[i])}, {"label", labels[i]}});
  }
  return top;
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

void run(const Arguments& arguments, Json& answer) {
  const Model model = load_model(arguments);
  const Sample sample = one_sample(arguments, model);
  const bool has_labels = !arguments.labels.empty();
  const auto labels = has_labels ? checked_labels(arguments.labels) : std::vector<std::string>();
  Runner runner(model, gpu_setup(arguments));
  if (arguments.inputs.empty()) note("no input is given, so the model runs on noise");
  const Sample outputs = runner.run_all({sample}).front();
  describe_delegate(runner, answer);
  for (const Value& output : outputs) answer["outputs"].push_back(summarize(output));
  if (!arguments.output.empty()) save(outputs, arguments);
  if (has_labels) answer["top"] = top_labels(outputs, labels, arguments);
}

void inspect(const Arguments& arguments, Json& answer) {
  const Model model = load_model(arguments);
  const Sample sample = one_sample(arguments, model);
  Runner runner(model, gpu_setup(arguments));
  // A partition with dynamic tensors is planned only when it runs.
  const Sample outputs = runner.run_all({sample}).front();
  describe_delegate(runner, answer);
  const Json report = report_of(runner);
  for (const char* key : {"kernels", "device_bytes", "ops_declined"}) {
    if (report.contains(key)) answer[key] = report[key];
  }
  for (const TensorDetails& input : runner.inputs()) {
    answer["inputs"].push_back(describe_tensor(input));
  }
  for (const Value& output : outputs) answer["outputs"].push_back(describe_tensor(output));
}

}  // namespace litejet::cli
