#pragma once

#include "import/scope.h"

namespace litejet::import {

/// Along the last axis, of `beta` times the logits.
Tensor softmax(Tensor logits, double beta = 1);

/// To zero mean and unit variance over `axes`.
Tensor standardize(Tensor x, const Axes& axes, double epsilon);

}  // namespace litejet::import
