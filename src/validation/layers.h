// Checks each op on its own, so that no layer's rounding is amplified, and no fault is hidden, by
// the layers that follow.
#pragma once

#include <optional>

#include "validation/metrics.h"

namespace litejet::validation {

struct OpVerdict {
  size_t node = 0;
  std::string op;
  OutputVerdict tensor;
};

struct LayerVerdicts {
  size_t count = 0;  ///< Of the ops that were compared
  std::optional<OpVerdict> first_wrong;
  /// One whose error is within its limit, but too large to prove anything.
  std::optional<OpVerdict> first_in_doubt;
};

/// The delegate runs the model with its inner tensors as outputs. The CPU then runs each op on what
/// the delegate gave that op.
LayerVerdicts check_layers(const Model& model, const Setup& setup, const Samples& samples);

}  // namespace litejet::validation
