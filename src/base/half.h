// IEEE 754 binary16 on the host.
#pragma once

#include <bit>
#include <cstdint>

namespace litejet {

inline constexpr float kLargestHalf = 65504.0F;

inline float half_to_float(uint16_t half) {
  const uint32_t sign = (half & 0x8000U) << 16;
  const uint32_t magnitude = (half & 0x7FFFU) << 13;
  if ((half & 0x7C00U) == 0x7C00U) return std::bit_cast<float>(sign | 0x7F800000U | magnitude);
  if ((half & 0x7C00U) == 0) {
    const float subnormal = static_cast<float>(half & 0x3FFU) * 0x1p-24F;
    return sign != 0 ? -subnormal : subnormal;
  }
  return std::bit_cast<float>(sign | (magnitude + (112U << 23)));
}

/// Rounds to nearest, ties to even.
inline uint16_t float_to_half(float value) {
  const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16) & 0x8000U;
  const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7FFFFFFFU;
  uint32_t half = 0;
  if (magnitude >= std::bit_cast<uint32_t>(0x1p16F)) {
    half = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
  } else if (magnitude < std::bit_cast<uint32_t>(0x1p-14F)) {
    // The last place of 0.5 is a subnormal half's step, so the addition does the rounding.
    half = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7FFU;
  } else {
    half = (magnitude - (112U << 23) + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13;
  }
  return static_cast<uint16_t>(sign | half);
}

}  // namespace litejet
