#include "validation/trial.h"

#include "base/json.h"
#include "litejet/litejet.h"
#include "validation/child.h"
#include "validation/validate.h"

namespace litejet::validation {
namespace {

constexpr const char* kListRequest = "devices";
constexpr double kSecondsTimed = 0.25;

std::string list_devices() {
  // Keys that match no device spare each of them its test kernel.
  const std::unique_ptr<char, void (*)(char*)> json(LitejetDevices("device=(none)"),
                                                    LitejetFreeText);
  return json ? json.get() : "";
}

Outcome outcome_of(Agreement agreement) {
  if (agreement == Agreement::NotChecked) return Outcome::kNotChecked;
  return agreement == Agreement::Agrees ? Outcome::kCorrect : Outcome::kIncorrect;
}

/// The request is the runtime, the delegate's library and keys, and the CPU's threads.
Result try_here(const Json& request, Bytes model) {
  const std::string runtime = request.at(0);
  const std::string library = request.at(1);
  const std::string keys = request.at(2);
  setenv("LITEJET_RUNTIME", runtime.c_str(), 1);
  Setup setup{.threads = request.at(3)};
  if (!keys.empty()) setup.make_delegate = [&] { return make_external_delegate(library, keys); };

  Result result;
  const auto run = [&] {
    Findings findings;
    validate(Model(std::move(model)), setup, {}, findings);
    Runner& runner = *findings.runner;
    require(keys.empty() || runner.delegated_kernels() > 0, "the delegate takes none of its ops");
    result.startup_us = runner.startup_us();
    result.latency_us = quantile(runner.time_runs(kSecondsTimed), 0.5);
    result.outcome = outcome_of(findings.worst().agreement);
    require(result.outcome == Outcome::kCorrect, "{}", findings.reason());
  };
  status_of(run, result.detail);
  return result;
}

}  // namespace

std::vector<ListedDevice> list_devices_safely(double time_limit_s) {
  const ChildResult child = run_child(kListRequest, {}, time_limit_s);
  require(!child.was_stopped, "the search for devices was stopped: {}", child.problem);
  if (!child.problem.empty()) return {{"cuda"}, {"opencl"}, {"vulkan"}, {"opengl"}};
  std::vector<ListedDevice> devices;
  for (const Json& device : Json::parse(child.answer)) {
    if (device.at("name").is_null()) continue;
    devices.push_back({device.at("backend"), device.at("index").get<int>(), device.at("name"),
                       device.at("driver"), device.at("software")});
  }
  return devices;
}

std::optional<Result> try_safely(const Model& model, const ChooseOptions& options,
                                 const std::string& keys) {
  const Json request{runtime::runtime_path(), options.delegate_path, keys, options.cpu_threads};
  const ChildResult child = run_child(dump(request), model.bytes(), options.time_limit_s);
  if (child.was_stopped) return std::nullopt;
  const std::optional<Record> answer = parse_record(child.answer);
  if (answer && child.problem.empty()) return answer->result;
  return Result{child.timed_out ? Outcome::kTimedOut : Outcome::kCrashed, child.problem};
}

void answer_request(const std::string& request) {
  serve_parent([&](Bytes model) {
    if (request == kListRequest) return list_devices();
    return write_record(
        {.event = Record::Event::End, .result = try_here(Json::parse(request), std::move(model))});
  });
}

}  // namespace litejet::validation
