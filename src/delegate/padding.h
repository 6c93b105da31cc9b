// The host's tensors are dense, and a plan's may be padded to a capacity.
#pragma once

#include "plan/executable.h"

namespace litejet {

/// Whether only a run tells the shape of one of a partition's `count` outputs.
bool is_live_output(const Plan& plan, size_t count, size_t output);

/// Stands between the two, in host memory.
class Padding {
 public:
  /// The places for the plan, given those of the partition's inputs and outputs.
  std::span<const Place> enter(const Plan& plan, std::span<const Place> places, size_t inputs);

  /// Once the run has succeeded: the live shape of an output, if it was padded.
  std::optional<Shape> shape_of(size_t output) const;
  /// Copies its live elements to dense memory.
  void copy_output(const Plan& plan, size_t output, void* target) const;

 private:
  struct Output {
    Bytes elements;
    std::vector<int32_t> shape;
    bool is_padded = false;
  };

  std::vector<Place> places_;
  std::vector<Output> outputs_;
};

}  // namespace litejet
