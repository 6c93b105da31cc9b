#include "base/halves.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/half.h"

namespace litejet {
namespace {

#ifdef __x86_64__
/// Gives the number of values written.
__attribute__((target("f16c"))) size_t write_eights(std::span<const float> values,
                                                    uint16_t* halves) {
  size_t done = 0;
  for (; done + 8 <= values.size(); done += 8) {
    const __m128i eight =
        _mm256_cvtps_ph(_mm256_loadu_ps(&values[done]), _MM_FROUND_TO_NEAREST_INT);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(halves + done), eight);
  }
  return done;
}
#endif

}  // namespace

void write_halves(std::span<const float> values, void* target) {
  auto* const halves = static_cast<uint16_t*>(target);
  size_t done = 0;
#ifdef __x86_64__
  // Every processor with AVX2 has F16C, which not every compiler can ask about.
  if (__builtin_cpu_supports("avx2")) done = write_eights(values, halves);
#endif
  for (; done < values.size(); ++done) halves[done] = float_to_half(values[done]);
}

}  // namespace litejet
