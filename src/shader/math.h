// Float functions built from simpler operations, for devices whose own are loose or partial.
// Each holds over the whole range, has C's special cases, and has no branch or loop.
#pragma once

#include <optional>

#include "shader/builder.h"

namespace litejet::shader {

/// A float operation from simpler ones. Nothing if the device's own serves.
std::optional<Value> emulate(ScalarOp op, const Values& operands);

// Correctly rounded.
Value divide(Value a, Value b);
Value square_root(Value x);
Value remainder(Value a, Value b);

// Within one step, and exact where the result is a float.
Value logarithm(Value x);
Value power(Value base, Value exponent);

// Within a few steps.
Value inverse_root(Value x);
Value exponential(Value x);
Value hyperbolic_tangent(Value x);
Value complementary_error(Value x);
/// sin(`x` + `quarters` * pi / 2)
Value sine(Value x, int quarters);
Value arc_tangent(Value y, Value x);

// For results that are rounded to 16 bits anyway.
Value rough_exp2(Value x);
/// Within 1e-4 of the result, wherever a half can hold that.
Value rough_complementary_error(Value x);

/// By Horner's rule. The constant term comes first.
Value polynomial(Value x, std::initializer_list<double> coefficients);

}  // namespace litejet::shader
