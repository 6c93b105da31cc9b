// What a model does with the whole numbers in one of its inputs.
#pragma once

#include "validation/value.h"

namespace litejet::validation {

/// For a size that the model leaves open, and declares as 1.
inline constexpr int kOpenSize = 32;

struct InputUses {
  /// If they are indices: the size of what they index, or one size for each column in turn.
  std::vector<int> index_ends;
  bool is_divisor = false;
  bool is_computed_with = false;
  /// They reach an operand where a large number may take any time or memory, such as a shape.
  bool may_be_size = false;
};

InputUses uses_of(const Model& model, const TensorDetails& input);

}  // namespace litejet::validation
