// Checks a delegate's results for a model, on this device. See docs/validation.md.
#ifndef LITEJET_MINI_BENCHMARK_VALIDATOR_H_
#define LITEJET_MINI_BENCHMARK_VALIDATOR_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "../configuration/c/gpu_plugin.h"
#include "model_loader.h"
#include "status_codes.h"
#include "tensorflow/lite/experimental/acceleration/configuration/configuration_generated.h"

namespace tflite {
namespace acceleration {

class LITEJET_EXPORT Validator {
 public:
  struct Results {
    /// Every signature was checked, and found right. If not, `cause` says why.
    bool ok = false;
    /// A value for each sample. Those of further signatures are named "key/metric". The other
    /// fields are of the first subgraph.
    std::map<std::string, std::vector<float>> metrics;
    /// From making the delegate to allocating the tensors. -1 on failure.
    int64_t delegate_prep_time_us = -1;
    /// One for each sample, with no warm-up.
    std::vector<int64_t> execution_time_us;
    int delegate_error = 0;
    int delegated_kernels = 0;
    /// By tensor name, without and with the delegate. The samples follow each other.
    std::map<std::string, std::vector<char>> golden_inference_output;
    std::map<std::string, std::vector<char>> actual_inference_output;
  };

  /// Programs of 2021 take it for the code itself.
  struct Status {
    MinibenchmarkStatus status;
    /// Where it failed.
    BenchmarkStage stage = BenchmarkStage_UNKNOWN;

    operator MinibenchmarkStatus() const { return status; }
  };

  /// The settings must outlive the validator.
  Validator(std::unique_ptr<ModelLoader> model_loader, const ComputeSettings* compute_settings);
  Validator(const Validator&) = delete;
  Validator& operator=(const Validator&) = delete;

  /// Litejet's addition: a sample to use in place of embedded or generated ones, as the bytes of
  /// each of the model's inputs.
  void AddSample(std::vector<std::vector<char>> inputs);

  /// Success means that the model ran. `ok` is its verdict.
  Status RunValidation(Results* results_out);

  /// Litejet's addition: why the last run did not succeed or was not `ok`, in one line. It starts
  /// with "not checked" if the results were found neither right nor wrong.
  const std::string& cause() const { return cause_; }

  static int64_t BootTimeMicros();
  static int64_t WallTimeMicros();

 private:
  std::unique_ptr<ModelLoader> model_loader_;
  const ComputeSettings* compute_settings_;
  std::vector<std::vector<std::vector<char>>> samples_;
  std::string cause_;
};

}  // namespace acceleration
}  // namespace tflite

#endif
