// Inputs for a model that is given none.
#pragma once

#include "validation/value.h"

namespace litejet::validation {

inline constexpr size_t kGeneratedSamples = 3;

/// Seeded noise. Whole numbers cover the range that the model can take.
Samples generate_samples(const Model& model, size_t count);

}  // namespace litejet::validation
