#include "shader/glsl_helpers.h"

#include <array>

namespace litejet::shader {
namespace {

constexpr auto kHelpers = std::to_array<Helper>({
    // The specification leaves the rounding open, and truncation biases deep networks.
    {"lj_pack_halves", R"(int lj_pack_halves(float a, float b) {
  uvec2 bits = floatBitsToUint(vec2(a, b));
  uvec2 rounded = (bits + 0xfffu + ((bits >> 13) & 1u)) & 0xffffe000u;
  vec2 nearest = mix(uintBitsToFloat(rounded), vec2(a, b), isnan(vec2(a, b)));
  return int(packHalf2x16(nearest));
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

    // The built-in logarithm has only an absolute bound near 1.
    {"lj_log", R"(float lj_log(float x) {
  if (!(x > 0.0)) return intBitsToFloat(x == 0.0 ? 0xff800000 : 0x7fc00000);
  if (abs(x - 1.0) > 0.25) return log(x);
  float s = (x - 1.0) / (x + 1.0), q = s * s;
  return 2.0 * s * (1.0 + q * (1.0 / 3.0 + q * (1.0 / 5.0 + q * (1.0 / 7.0))));
})"},
    // sin(x + quarters * pi / 2). The built-ins promise 11 bits, and only within one turn.
    {"lj_sine", R"(float lj_sine(float x, int quarters) {
  float n = roundEven(x * 0.636619772);
  // The bounds never bind. They stop compilers from merging the three parts of pi / 2.
  float r = min(min(x - n * 1.5703125, 1e30) - n * 4.83751297e-4, 1e29) - n * 7.54978995e-8;
  float q = r * r;
  float s = r + r * q * (-1.0 / 6.0 + q * (1.0 / 120.0 + q * (-1.0 / 5040.0 + q / 362880.0)));
  float c = 1.0 + q * (-0.5 + q * (1.0 / 24.0 + q * (-1.0 / 720.0 + q / 40320.0)));
  int quadrant = int(n) + quarters;
  float y = (quadrant & 1) == 0 ? s : c;
  return (quadrant & 2) == 0 ? y : -y;
})"},
    // The built-in overflows for large arguments and cancels for small ones.
    {"lj_tanh", R"(float lj_tanh(float x) {
  float q = x * x, e = exp(-2.0 * abs(x));
  float series = x + x * q * (-1.0 / 3.0 + q * (2.0 / 15.0 + q * (-17.0 / 315.0 + q * 62.0 / 2835.0)));
  return q < 0.0625 ? series : sign(x) * (1.0 - e) / (1.0 + e);
})"},
    // Abramowitz and Stegun, 7.1.5 near zero and 7.1.26 elsewhere.
    {"lj_erf", R"(float lj_erf(float x) {
  float q = x * x, t = 1.0 / (1.0 + 0.3275911 * abs(x));
  float series = 1.12837917 * x * (1.0 + q * (-1.0 / 3.0 + q * (0.1 + q * (-1.0 / 42.0 + q / 216.0))));
  float p = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return q < 0.125 ? series : sign(x) * (1.0 - p * exp(-q));
})"},
    // The built-in is undefined for bases up to zero.
    {"lj_pow", R"(float lj_pow(float x, float y) {
  if (y == 0.0) return 1.0;
  if (x == 0.0) return y > 0.0 ? 0.0 : intBitsToFloat(0x7f800000);
  float magnitude = exp(y * lj_log(abs(x)));
  if (x > 0.0) return magnitude;
  if (floor(y) != y) return intBitsToFloat(0x7fc00000);
  return floor(y * 0.5) * 2.0 == y ? magnitude : -magnitude;
})"},
    {"lj_atan2", R"(float lj_atan2(float y, float x) {
  float larger = max(abs(x), abs(y));
  float t = larger == 0.0 ? 0.0 : min(abs(x), abs(y)) / larger;
  // Halving the angle twice brings it within reach of a short series.
  t /= 1.0 + sqrt(1.0 + t * t);
  t /= 1.0 + sqrt(1.0 + t * t);
  float q = t * t;
  float angle = 4.0 * t * (1.0 + q * (-1.0 / 3.0 + q * (0.2 + q * (-1.0 / 7.0 + q / 9.0))));
  if (abs(y) > abs(x)) angle = 1.57079633 - angle;
  if (floatBitsToInt(x) < 0) angle = 3.14159265 - angle;
  return floatBitsToInt(y) < 0 ? -angle : angle;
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
    {"lj_long_div", R"(ivec2 lj_long_div(ivec2 a, ivec2 b) {
  ivec2 q = lj_long_abs(a), d = lj_long_abs(b), r = ivec2(0), bias = ivec2(0, 1 << 31);
  for (int i = 0; i < 64; ++i) {
    r = lj_long_left(r, 1) | ivec2(q.y < 0 ? 1 : 0, 0);
    q = lj_long_left(q, 1);
    if (!lj_long_less(r ^ bias, d ^ bias)) { r = lj_long_add(r, lj_long_neg(d)); q.x |= 1; }
  }
  return (a.y ^ b.y) < 0 ? lj_long_neg(q) : q;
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
});

}  // namespace

std::span<const Helper> glsl_helpers() { return kHelpers; }

}  // namespace litejet::shader
