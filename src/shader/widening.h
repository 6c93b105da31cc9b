// Narrow integers as floats, with no conversion: GPUs convert at an eighth of the rate at which
// they add. The integer's bits become the low end of a float whose exponent makes them count as
// ones, and that float's offset is taken off.
#pragma once

#include <optional>

#include "shader/value.h"

namespace litejet::shader {

Value field_as_float(Value part);

/// Two results of `field_as_float`, perhaps times one scale that is held as a half, as a word of
/// halves. Nothing if they are other values, or the device has no quicker way than through floats.
std::optional<Value> fields_as_halves(Value low, Value high);

/// The same for two halves of any words.
std::optional<Value> halves_regrouped(Value low, Value high);

}  // namespace litejet::shader
