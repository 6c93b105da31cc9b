#pragma once

#include <cstdint>

namespace litejet {

/// Rounds towards minus infinity. The divisor is positive.
constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return -floor_div(-value, divisor); }

constexpr int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }

/// The largest power of two that divides `value`, up to `limit`, itself a power of two.
constexpr int64_t power_of_two_factor(int64_t value, int64_t limit) {
  while (value % limit != 0) limit /= 2;
  return limit;
}

constexpr int64_t next_power_of_two(int64_t value) {
  int64_t power = 1;
  while (power < value) power *= 2;
  return power;
}

/// The bits that hold every number from 0 to `value`.
constexpr int64_t bits_for(int64_t value) {
  int64_t bits = 0;
  while (value >> bits != 0) ++bits;
  return bits;
}

}  // namespace litejet
