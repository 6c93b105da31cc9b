#pragma once

#include "import/scope.h"

namespace litejet::import {

/// Where 4x4 matrices, one for each item of the batch, take points of the plane. `x` and `y` have
/// one rank, and lead with the batch or with 1.
std::pair<Tensor, Tensor> transform_points(Tensor matrices, Tensor x, Tensor y);

}  // namespace litejet::import
