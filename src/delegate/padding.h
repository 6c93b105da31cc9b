// The host's tensors are dense, and a plan's may be padded to a capacity.
#pragma once

#include "delegate/plan_set.h"

namespace litejet {

/// Stands between the two, in host memory.
class Padding {
 public:
  /// With `poisons`, inputs are padded with NaN.
  explicit Padding(bool poisons) : poisons_(poisons) {}

  /// The counts are of the plan's inputs and outputs that stand for tensors and variables.
  void set_plan(const ChosenPlan& chosen, size_t inputs, size_t outputs);

  /// A position counts through those inputs, and then those outputs.
  bool is_padded(size_t position) const { return tensors_[position].is_padded; }
  /// Whether only a run tells an output's shape.
  bool is_live(size_t output) const { return tensors_[inputs_ + output].is_live; }
  /// If it is live, the shape in the last run.
  Shape shape_of(size_t output) const;

  /// Pads the inputs, and gives the places for the plan.
  std::span<const Place> enter(std::span<const Place> places);
  /// Once the run has succeeded, copies a padded output's live elements to dense memory.
  void copy_output(size_t output, void* target) const;

 private:
  struct Tensor {
    void set(const Shape& whole, const Shape& live, int64_t size);

    Shape capacity;
    std::vector<int32_t> shape;
    bool is_padded = false;
    bool is_live = false;
    int64_t bytes = 0;
    Bytes elements;
  };

  size_t inputs_ = 0;
  bool reports_shapes_ = false;
  bool poisons_;
  std::vector<int32_t> lengths_;
  std::vector<Tensor> tensors_;
  std::vector<Place> places_;
};

}  // namespace litejet
