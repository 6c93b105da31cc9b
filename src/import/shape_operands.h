// Values that decide shapes. The host must be able to work them out before a plan is made.
#pragma once

#include <set>

#include "import/op.h"

namespace litejet::import {

/// Those that the ops' shapes depend on, directly or through other ops.
std::set<int> tensors_that_decide_shapes(const Ops& ops);

/// Follows ops in their order, to tell which tensors only the device can compute.
class ShapeOperandCheck {
 public:
  /// Throws if a shape of the op depends on such a tensor.
  void admit(const Op& op);

 private:
  std::set<int> on_device_;
  std::set<int> made_;
};

}  // namespace litejet::import
