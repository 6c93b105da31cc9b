// A model with a delegate, or on the CPU. Each step is timed, and has a status for its failure.
#pragma once

#include <functional>

#include "validation/failure.h"
#include "validation/value.h"

namespace litejet::validation {

struct MadeDelegate {
  std::shared_ptr<TfLiteDelegate> handle;
  int (*error_code)(TfLiteDelegate*) = nullptr;
};

struct Setup {
  std::function<MadeDelegate()> make_delegate;  ///< Empty for the CPU
  int threads = 1;
  bool uses_xnnpack = true;
  int xnnpack_flags = 0;
};

/// From `keys`, by the external delegate in `library`, or by Litejet's if that is empty.
MadeDelegate make_external_delegate(const std::string& library, const std::string& keys);

/// The file that Litejet's delegate was loaded from.
std::string delegate_library();

class Runner {
 public:
  /// Which shapes an input is resized to.
  enum class Shapes : uint8_t { Declared, Any };

  Runner(const Model& model, const Setup& setup, int* delegate_error = nullptr);

  std::vector<TensorDetails> inputs() const;
  /// Resizes and allocates as needed.
  void feed(const Sample& inputs, Shapes shapes = Shapes::Declared);
  /// Runs what was fed, and returns the microseconds taken.
  double run();
  Sample outputs();

  /// The outputs of each sample in turn.
  Samples run_all(const Samples& samples, std::vector<double>* times_us = nullptr);
  /// The sorted times of runs for about `seconds`, and of three at least.
  std::vector<double> time_runs(double seconds);

  /// From making the delegate to the first allocation.
  double startup_us() const { return startup_us_; }
  int delegated_kernels() const { return session_->delegated_kernels(); }
  /// As it was set up. Another library's delegate has no report, and gets the benefit of the doubt.
  bool allows_16_bits() const { return allows_16_bits_; }
  /// Empty unless the delegate is Litejet's.
  std::string report() const;

 private:
  template <typename Step>
  void attempt(Status status, const Step& step);

  MadeDelegate delegate_;
  int* delegate_error_;
  std::unique_ptr<runtime::Session> session_;
  double startup_us_ = 0;
  bool allows_16_bits_ = false;
  bool has_allocated_ = false;
};

/// Of sorted numbers.
inline double quantile(const std::vector<double>& sorted, double share) {
  return sorted[static_cast<size_t>(share * static_cast<double>(sorted.size()))];
}

}  // namespace litejet::validation
