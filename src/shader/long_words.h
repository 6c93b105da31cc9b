// 64-bit integers as pairs of words, for devices without `long_integers`. Every such value is a
// constant or a JoinLong, and since only its words are used, no printer sees either.
#pragma once

#include "shader/builder.h"

namespace litejet::shader {

Value apply_to_words(ScalarOp op, const Values& operands);
/// From a Long to a Float, or from any number to a Long.
Value convert_by_words(Value value);

}  // namespace litejet::shader
