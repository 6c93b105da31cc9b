// Finds the fastest settings that give a model's right answers here. See docs/choose.md.
#ifndef LITEJET_CHOOSE_H_
#define LITEJET_CHOOSE_H_

#include <functional>
#include <string>
#include <vector>

#include "../tensorflow/lite/experimental/acceleration/mini_benchmark/model_loader.h"

namespace litejet {

struct Candidate {
  enum class Outcome { kCorrect, kIncorrect, kFailed, kCrashed, kTimedOut, kNotChecked };

  struct Result {
    Outcome outcome = Outcome::kFailed;
    /// Why it is not correct.
    std::string detail;
    /// Zero unless it ran to the end. The latency is a median.
    double startup_us = 0;
    double latency_us = 0;
  };

  /// For LitejetDelegateCreate. Empty for the CPU.
  std::string keys;
  /// "cpu", or one of the delegate's.
  std::string backend;
  std::string device;
  std::string precision;
  bool is_software = false;

  Result result;
  /// The result comes from the store, and nothing was run for it this time.
  bool is_remembered = false;
};

struct ChooseOptions {
  /// The delegate's keys. `backend`, `device` and `precision` narrow the candidates.
  std::string keys;
  /// An external delegate to try in place of Litejet's, such as another build of it.
  std::string delegate_path;
  bool allows_cpu = true;
  int cpu_threads = 1;
  /// For each try.
  double time_limit_s = 60;
  /// Empty for litejet/choices.jsonl in the user's cache folder.
  std::string store_path;
  /// Ignores what the store says of these candidates.
  bool tries_again = false;
  /// Called before each try.
  std::function<void(const Candidate&)> on_try;
};

struct Choice {
  /// If it is not success, `cause` says why.
  tflite::acceleration::MinibenchmarkStatus status =
      tflite::acceleration::kMinibenchmarkUnknownStatus;
  std::string cause;
  std::vector<Candidate> candidates;
  /// The index of the fastest correct candidate, or -1.
  int best = -1;
};

/// Runs each candidate that the store lacks in a child process. This one loads no GPU driver.
LITEJET_EXPORT Choice Choose(tflite::acceleration::ModelLoader& model,
                             const ChooseOptions& options);

}  // namespace litejet

#endif
