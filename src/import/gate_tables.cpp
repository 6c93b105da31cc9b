#include "import/gate_tables.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace litejet::import {
namespace {

constexpr int kTableOne = INT16_MAX;
constexpr int kMagnitudes = (1 << 15) + 1;

int fixed(double value, int fraction_bits = 15) {
  return static_cast<int>(std::lround(std::ldexp(value, fraction_bits)));
}

int saturated(int x) { return std::clamp(x, INT16_MIN, INT16_MAX); }
int times(int a, int b) { return saturated((a * b + (1 << 14)) >> 15); }
/// Ties go away from zero.
int shifted_down(int x, int bits) { return (x + (1 << (bits - 1)) - (x < 0 ? 1 : 0)) >> bits; }

/// A Taylor series about -1/8, for x from -1/4 to 0.
int exp_near_zero(int x) {
  const int offset = x + fixed(0.125);
  const int square = times(offset, offset);
  const int higher = shifted_down(times(square, square), 2) + times(square, offset);
  const int series = offset + shifted_down(times(higher, fixed(1.0 / 3)) + square, 1);
  const int centre = fixed(std::exp(-0.125));
  return saturated(centre + times(centre, series));
}

/// Of minus `magnitude`. Each bit of its whole quarters is one more factor.
int exp_of_negative(int magnitude, int integer_bits) {
  const int quarter = 1 << (13 - integer_bits);
  const int quarters = (magnitude - 1) / quarter;
  int result = exp_near_zero((quarters * quarter - magnitude) * (1 << integer_bits));
  for (int bit = 0; quarters >> bit != 0; ++bit) {
    if (((quarters >> bit) & 1) != 0) result = times(result, fixed(std::exp(-0.25 * (1 << bit))));
  }
  return result;
}

/// 2 / (1 + x), with 13 bits after the point, by three steps of Newton's method.
int twice_inverse_of_one_plus(int x) {
  const int half = shifted_down(x + kTableOne, 1);
  int inverse = fixed(48.0 / 17, 13) + times(half, fixed(-32.0 / 17, 13));
  for (int step = 0; step < 3; ++step)
    inverse += saturated(4 * times(inverse, fixed(1, 13) - times(half, inverse)));
  return inverse;
}

graph::Tensor at_magnitude(graph::Tensor x, const std::function<int(int)>& function) {
  std::vector<int64_t> table(kMagnitudes);
  for (int i = 0; i < kMagnitudes; ++i) table[static_cast<size_t>(i)] = function(i);
  return cast(gather(integers(x.graph(), table, Type::Int16), unary(ScalarOp::Abs, x), 0),
              Type::Int32);
}

}  // namespace

graph::Tensor fixed_logistic(graph::Tensor x, int integer_bits) {
  const graph::Tensor upper = at_magnitude(x, [&](int magnitude) {
    if (magnitude == 0) return fixed(0.5);
    return saturated(2 * twice_inverse_of_one_plus(exp_of_negative(magnitude, integer_bits)));
  });
  return select(less(x, 0), kTableOne - upper, upper);
}

graph::Tensor fixed_tanh(graph::Tensor x, int integer_bits) {
  const graph::Tensor upper = at_magnitude(x, [&](int magnitude) {
    if (magnitude == 0) return 0;
    const int inverse = twice_inverse_of_one_plus(exp_of_negative(magnitude, integer_bits + 1));
    return saturated(4 * (inverse - fixed(1, 13)));
  });
  return select(less(x, 0), -upper, upper);
}

}  // namespace litejet::import
