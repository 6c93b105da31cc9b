#include "shader/glsl_helpers.h"

#include <array>

namespace litejet::shader {
namespace {

constexpr auto kGlslHelpers = std::to_array<Helper>({
    // Each gives its operand. Launches are one group deep, which the compiler cannot know.
    {"lj_left", R"(float lj_left(float x) {
  return uintBitsToFloat(floatBitsToUint(x) ^ gl_WorkGroupID.z);
})"},
    {"lj_right", R"(float lj_right(float x) {
  return uintBitsToFloat(floatBitsToUint(x) ^ (gl_WorkGroupID.z >> 1));
})"},
    // The specification leaves the rounding open, and truncation biases deep networks.
    {"lj_pack_halves", R"(int lj_pack_halves(float a, float b) {
  uvec2 bits = floatBitsToUint(vec2(a, b)), magnitude = bits & 0x7fffffffu;
  uvec2 rounded = (bits + 0xfffu + ((bits >> 13) & 1u)) & 0xffffe000u;
  uvec2 beyond = (bits & 0x80000000u) | max(magnitude, 0x7f800000u);
  return int(packHalf2x16(uintBitsToFloat(mix(beyond, rounded, lessThan(magnitude, uvec2(0x477ff000u))))));
})"},
    {"lj_half_fma", R"(int lj_half_fma(int a, int b, int c) {
  mediump vec2 x = unpackHalf2x16(uint(a)), y = unpackHalf2x16(uint(b)), z = unpackHalf2x16(uint(c));
  mediump vec2 sum = x * y + z;
  return int(packHalf2x16(sum));
})"},
    {"lj_int_div", R"(int lj_int_div(int a, int b) {
  int q = int(uint(abs(a)) / uint(abs(b)));
  return (a ^ b) < 0 ? -q : q;
})"},
    // Not imulExtended: Mesa folds constant factors of its operands together in 32 bits.
    // `b` is zero or at least 2^30 in size, so never a constant that lj_long_mul must avoid.
    {"lj_mul_high_rounded", R"(int lj_mul_high_rounded(int a, int b) {
  uint high, low;
  umulExtended(uint(a), uint(b), high, low);
  return (int(high) - ((a >> 31) & b) - ((b >> 31) & a)) * 2 + int(((low >> 30) + 1u) >> 1);
})"},

    // A 64-bit integer is its low and high words.
    {"lj_long_add", R"(ivec2 lj_long_add(ivec2 a, ivec2 b) {
  uint low = uint(a.x) + uint(b.x);
  return ivec2(low, a.y + b.y + (low < uint(a.x) ? 1 : 0));
})"},
    {"lj_long_neg", "ivec2 lj_long_neg(ivec2 a) { return lj_long_add(~a, ivec2(1, 0)); }"},
    {"lj_long_abs", "ivec2 lj_long_abs(ivec2 a) { return a.y < 0 ? lj_long_neg(a) : a; }"},
    {"lj_long_less", R"(bool lj_long_less(ivec2 a, ivec2 b) {
  return a.y != b.y ? a.y < b.y : uint(a.x) < uint(b.x);
})"},
    // Not umulExtended: by a constant 1 or ~0, llvmpipe's gives a wrong high word or crashes.
    {"lj_long_mul", R"(ivec2 lj_long_mul(ivec2 a, ivec2 b) {
  uvec2 words = uvec2(a.x, b.x), low = words & 0xffffu, high = words >> 16;
  uint first = high.x * low.y + ((low.x * low.y) >> 16);
  uint second = low.x * high.y + (first & 0xffffu);
  uint carry = high.x * high.y + (first >> 16) + (second >> 16);
  return ivec2(words.x * words.y, int(carry) + a.x * b.y + a.y * b.x);
})"},
    {"lj_long_left", R"(ivec2 lj_long_left(ivec2 a, int n) {
  if (n >= 32) return ivec2(0, a.x << (n - 32));
  return ivec2(a.x << n, (a.y << n) | int((uint(a.x) >> 1) >> (31 - n)));
})"},
    {"lj_long_right", R"(ivec2 lj_long_right(ivec2 a, int n) {
  if (n >= 32) return ivec2(a.y >> (n - 32), a.y >> 31);
  return ivec2(int(uint(a.x) >> n) | ((a.y << 1) << (31 - n)), a.y >> n);
})"},
    {"lj_long_to_float", R"(float lj_long_to_float(ivec2 a) {
  uvec2 m = uvec2(lj_long_abs(a));
  // The top 31 bits, with a sticky last bit, so that the result is rounded once.
  int n = m.y != 0u ? findMSB(m.y) + 2 : int(m.x >> 31);
  ivec2 top = lj_long_right(ivec2(m), n);
  int bits = (top.x & 0x7fffffff) | (lj_long_left(top, n) != ivec2(m) ? 1 : 0);
  float magnitude = float(bits) * intBitsToFloat((127 + n) << 23);
  return a.y < 0 ? -magnitude : magnitude;
})"},
    {"lj_float_to_long", R"(ivec2 lj_float_to_long(float x) {
  int n = max(((floatBitsToInt(x) >> 23) & 255) - 150, 0);
  ivec2 m = lj_long_left(ivec2(int(abs(x) * intBitsToFloat((127 - n) << 23)), 0), n);
  return x < 0.0 ? lj_long_neg(m) : m;
})"},
    // Adds 19 bits to the quotient `q`. The estimate is low, so that no product overflows.
    {"lj_long_div_step", R"(ivec2 lj_long_div_step(ivec2 a, ivec2 b, ivec2 q) {
  float rest = lj_long_to_float(lj_long_add(a, lj_long_neg(lj_long_mul(q, b))));
  return lj_long_add(q, lj_float_to_long(rest / lj_long_to_float(b) * 0.999999));
})"},
    // It has no loop, which would count against a device's limit on iterations.
    {"lj_long_div", R"(ivec2 lj_long_div(ivec2 a, ivec2 b) {
  ivec2 q = lj_long_div_step(a, b, lj_long_div_step(a, b, ivec2(0)));
  q = lj_long_div_step(a, b, lj_long_div_step(a, b, q));
  ivec2 rest = lj_long_add(a, lj_long_neg(lj_long_mul(q, b))), top = ivec2(0, 1 << 31);
  if (lj_long_less(lj_long_abs(rest) ^ top, lj_long_abs(b) ^ top)) return q;
  return lj_long_add(q, (a.y ^ b.y) < 0 ? ivec2(-1) : ivec2(1, 0));
})"},
});

}  // namespace

std::span<const Helper> glsl_helpers() { return kGlslHelpers; }

}  // namespace litejet::shader
