// The public Validator.
#include "tensorflow/lite/experimental/acceleration/mini_benchmark/validator.h"

#include <chrono>
#include <cmath>

#include "base/shared_library.h"
#include "validation/model_source.h"
#include "validation/validate.h"

namespace litejet::validation {
namespace {

using tflite::TFLiteSettings;
using tflite::acceleration::Validator;

const TfLiteDelegatePlugin& gpu_plugin(const TFLiteSettings& settings) {
  const auto* loader = settings.stable_delegate_loader_settings();
  const std::string path = flatbuffers::GetString(loader ? loader->delegate_path() : nullptr);
  if (path.empty()) return *TfLiteGpuDelegatePluginCApi();
  const SharedLibrary library =
      failing_as(kMinibenchmarkCannotLoadGpuModule, [&] { return SharedLibrary({path}); });
  const char* const getter = "TfLiteGpuDelegatePluginCApi";
  expect(library.find(getter) != nullptr, kMinibenchmarkDelegatePluginNotFound, "{} lacks {}", path,
         getter);
  return *library.get<const TfLiteDelegatePlugin*()>(getter)();
}

Setup setup_for(const tflite::ComputeSettings& compute) {
  const TFLiteSettings* const settings = compute.tflite_settings();
  Setup setup;
  if (settings == nullptr) return setup;
  setup.uses_xnnpack = !settings->disable_default_delegates();
  if (const auto* cpu = settings->cpu_settings()) setup.threads = std::max(cpu->num_threads(), 1);

  if (settings->delegate() == tflite::Delegate_XNNPACK) {
    setup.uses_xnnpack = true;
    if (const auto* xnnpack = settings->xnnpack_settings()) {
      if (xnnpack->num_threads() > 0) setup.threads = xnnpack->num_threads();
      setup.xnnpack_flags = xnnpack->flags();
    }
  } else if (settings->delegate() == tflite::Delegate_GPU) {
    setup.make_delegate = [settings] {
      const TfLiteDelegatePlugin& plugin = gpu_plugin(*settings);
      TfLiteDelegate* const handle = plugin.create(settings);
      require(handle != nullptr, "the plugin made no delegate");
      return MadeDelegate{{handle, plugin.destroy}, plugin.get_delegate_errno};
    };
  } else {
    expect(settings->delegate() == tflite::Delegate_NONE, kMinibenchmarkDelegateNotSupported,
           "delegate {} is not supported; NONE, GPU and XNNPACK are",
           static_cast<int>(settings->delegate()));
  }
  return setup;
}

Sample sample_from(const std::vector<std::vector<char>>& given,
                   const std::vector<TensorDetails>& inputs) {
  Sample sample(given.size());
  for (size_t i = 0; i < std::min(given.size(), inputs.size()); ++i) {
    const ByteView bytes = std::as_bytes(std::span(given[i]));
    sample[i] = {inputs[i], {bytes.begin(), bytes.end()}};
  }
  return sample;
}

std::map<std::string, std::vector<char>> by_name(const Samples& samples) {
  std::map<std::string, std::vector<char>> outputs;
  for (size_t k = 0; !samples.empty() && k < samples[0].size(); ++k) {
    const std::string& name = samples[0][k].name;
    std::vector<char>& all = outputs[outputs.contains(name) ? text("{}#{}", name, k) : name];
    for (const Sample& sample : samples) {
      const std::string_view bytes = characters_of(sample[k].data);
      all.insert(all.end(), bytes.begin(), bytes.end());
    }
  }
  return outputs;
}

int64_t whole(double microseconds) { return static_cast<int64_t>(std::ceil(microseconds)); }

Validator::Results results_from(const Findings& findings) {
  Validator::Results results{.metrics = findings.metrics(),
                             .delegate_error = findings.delegate_error,
                             .golden_inference_output = by_name(findings.golden),
                             .actual_inference_output = by_name(findings.actual)};
  for (const double time : findings.times_us) results.execution_time_us.push_back(whole(time));
  if (findings.runner) {
    results.delegate_prep_time_us = whole(findings.runner->startup_us());
    results.delegated_kernels = findings.runner->delegated_kernels();
  }
  return results;
}

template <typename Clock>
int64_t now() {
  return Clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

}  // namespace
}  // namespace litejet::validation

namespace tflite::acceleration {

using namespace litejet::validation;

Validator::Validator(std::unique_ptr<ModelLoader> model_loader,
                     const ComputeSettings* compute_settings)
    : model_loader_(std::move(model_loader)), compute_settings_(compute_settings) {}

void Validator::AddSample(std::vector<std::vector<char>> inputs) {
  samples_.push_back(std::move(inputs));
}

Validator::Status Validator::RunValidation(Results* results_out) {
  Findings findings;
  const auto run = [&] {
    expect(results_out != nullptr && compute_settings_ != nullptr, kMinibenchmarkPreconditionNotMet,
           "the results or the settings are null");
    expect(model_loader_ != nullptr, kMinibenchmarkModelReadFailed, "the model loader is null");
    const Model& model = litejet::ModelSource::model_of(*model_loader_);
    const Setup setup = setup_for(*compute_settings_);
    const auto inputs = samples_.empty() ? std::vector<TensorDetails>() : inputs_of(model);
    Samples samples;
    for (const auto& given : samples_) samples.push_back(sample_from(given, inputs));
    validate(model, setup, std::move(samples), findings);
  };
  const MinibenchmarkStatus status = status_of(run, cause_);
  if (results_out != nullptr) *results_out = results_from(findings);
  if (status != kMinibenchmarkSuccess) {
    return {status, status == kMinibenchmarkInvokeFailed ? BenchmarkStage_INFERENCE
                                                         : BenchmarkStage_INITIALIZATION};
  }
  const Agreement agreement = findings.worst().agreement;
  results_out->ok = agreement == Agreement::Agrees;
  cause_ = (agreement == Agreement::NotChecked ? "not checked: " : "") + findings.reason();
  return {status};
}

int64_t Validator::BootTimeMicros() { return now<std::chrono::steady_clock>(); }

int64_t Validator::WallTimeMicros() { return now<std::chrono::system_clock>(); }

}  // namespace tflite::acceleration
