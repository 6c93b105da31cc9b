// Values that decide shapes. Either the host works them out before a plan is made, or they are
// live lengths, which every op that meets them must be able to follow.
#pragma once

#include <set>

#include "import/scope.h"

namespace litejet::import {

/// Follows ops in their order, to tell which tensors only the device can compute.
class ShapeOperandCheck {
 public:
  /// The host knows the integers and booleans that come from outside, except those `on_device`.
  explicit ShapeOperandCheck(std::set<int> on_device = {}) : on_device_(std::move(on_device)) {}

  /// Throws the reason if the op cannot follow a size that depends on such a tensor. An op that is
  /// admitted must outlive the next calls.
  void admit(const Op& op);

  bool is_on_device(int tensor) const { return on_device_.contains(tensor); }
  /// Whether its shape is known only after a run.
  bool is_live(int tensor) const { return live_.contains(tensor); }

 private:
  /// Lowers the op on the host's shapes, which may be stale. So what accepts it is what builds it.
  void try_lowering(const Op& op);
  void provide_inputs(const Op& op, int depth);

  std::set<int> on_device_;
  std::set<int> live_;
  std::map<int, const Op*> makers_;
  std::unique_ptr<Lowered> trial_ = std::make_unique<Lowered>();
};

/// What the shapes of some ops depend on.
struct ShapeSources {
  /// `on_device` is as for `ShapeOperandCheck`.
  explicit ShapeSources(const Ops& ops, std::set<int> on_device = {});

  std::set<int> deciding;  ///< The shape operands that the host works out, and what they come from
  std::set<int> operands;  ///< Those shape operands that depend on values from outside
  std::set<const Op*> makers;  ///< The ops that those depend on, if only for a shape
  std::set<int> live;          ///< The tensors whose shapes only a run tells
};

inline std::set<int> tensors_that_decide_shapes(const Ops& ops, std::set<int> on_device = {}) {
  return ShapeSources(ops, std::move(on_device)).deciding;
}

}  // namespace litejet::import
