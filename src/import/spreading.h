// Padding between elements, and padding that may be negative.
#pragma once

#include "import/scope.h"

namespace litejet::import {

struct Spread {
  int64_t step = 1;    ///< From one element to the next
  int64_t before = 0;  ///< These two crop where they are negative
  int64_t after = 0;
};

/// An axis that is cropped by more than its size is left empty.
Tensor spread(Tensor x, size_t axis, const Spread& how, Tensor fill);

}  // namespace litejet::import
