// The CPU's answers, which a delegate's are compared with.
#pragma once

#include "validation/runner.h"

namespace litejet::validation {

struct Answers {
  Samples golden;          ///< From the built-in kernels
  Samples second_opinion;  ///< From XNNPACK
};

/// Each set of kernels runs a few models that the other cannot. One then speaks for both.
class Reference {
 public:
  explicit Reference(Model model) : model_(std::move(model)) {}

  /// A model's state lasts from one call to the next.
  Answers answer(const Samples& samples, Runner::Shapes shapes = Runner::Shapes::Declared);

 private:
  struct Kernels {
    bool uses_xnnpack;
    std::unique_ptr<Runner> runner;
    bool has_failed = false;
  };

  Model model_;
  Kernels xnnpack_{true};
  Kernels built_in_{false};
};

}  // namespace litejet::validation
