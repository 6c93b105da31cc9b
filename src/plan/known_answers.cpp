#include "plan/known_answers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "base/half.h"
#include "base/integers.h"
#include "shader/collective.h"
#include "shader/float_bits.h"
#include "shader/memory.h"

namespace litejet {
namespace {

using shader::BufferId;
using shader::MatrixType;
using shader::Value;
using shader::Values;
using Words = KnownAnswer::Words;

constexpr size_t kEach = KnownAnswer::kWordsEach;
constexpr size_t kBits = 6;  ///< The first of a thread's words that holds any bits
constexpr std::array kMatrixTypes{MatrixType::Half, MatrixType::SignedBytes,
                                  MatrixType::UnsignedBytes};

/// More than one subgroup, unless they are very wide.
int trial_threads(const Capabilities& device) {
  return std::min(std::max(64, device.subgroup_size), device.max_threads);
}

float half_in(int32_t word, int which) {
  return half_to_float(static_cast<uint16_t>(word >> (16 * which)));
}

int32_t as_halves(float low, float high) {
  return static_cast<int32_t>(float_to_half(low) | uint32_t{float_to_half(high)} << 16);
}

int32_t dot_of(int32_t left, int32_t right, MatrixType type) {
  if (type == MatrixType::Half) {
    return static_cast<int32_t>(half_in(left, 0) * half_in(right, 0) +
                                half_in(left, 1) * half_in(right, 1));
  }
  int32_t sum = 0;
  for (int bit = 0; bit < 32; bit += 8) {
    const int32_t factor =
        type == MatrixType::SignedBytes ? static_cast<int8_t>(left >> bit) : left >> bit & 255;
    sum += factor * static_cast<int8_t>(right >> bit);
  }
  return sum;
}

void store_results(BufferId buffer, const Values& results) {
  store_words(buffer, results[0].builder().thread() * std::ssize(results), results);
}

void emit_shuffles(const Values& given, BufferId buffer) {
  Values results;
  for (int mask = 1; mask < given[0].builder().capabilities().subgroup_size; mask *= 2)
    results.push_back(shuffle(given[kBits], mask));
  store_results(buffer, results);
}

Words expect_shuffles(const Words& given, const Capabilities& device) {
  Words results;
  for (size_t thread = 0; thread < given.size() / kEach; ++thread) {
    for (size_t mask = 1; std::cmp_less(mask, device.subgroup_size); mask *= 2)
      results.push_back(given.at((thread ^ mask) * kEach + kBits));
  }
  return results;
}

/// Each of these comes out wrong if floats are taken for real numbers.
void emit_exact_arithmetic(const Values& given, BufferId buffer) {
  constexpr double kWhole = 0x1.8p23;
  const Value x = unpack_half(given[0], 0);
  const Value infinite = x * 0x1p127 * 4;
  const Value nan = infinite * 0;
  Values results{bitcast(x * 0 + 0, ScalarType::Int),
                 truncate((x * 0.25 + kWhole - kWhole) * 4, ScalarType::Int)};
  for (const Value each :
       {nan, binary(ScalarOp::Sub, infinite, infinite), binary(ScalarOp::AtLeast, nan, 0)})
    results.push_back(convert(is_nan(each), ScalarType::Int));
  store_results(buffer, results);
}

Words expect_exact_arithmetic(const Words& given, const Capabilities& /*device*/) {
  Words results;
  for (size_t i = 0; i < given.size(); i += kEach) {
    const auto rounded = static_cast<int32_t>(std::nearbyint(half_in(given[i], 0) / 4));
    results.insert(results.end(), {0, 4 * rounded, 1, 1, 1});
  }
  return results;
}

void emit_half_fma(const Values& given, BufferId buffer) {
  store_results(buffer, {half_fma(given[0], given[1], given[2])});
}

Words expect_half_fma(const Words& given, const Capabilities& /*device*/) {
  Words results;
  for (size_t i = 0; i < given.size(); i += kEach) {
    const auto sum = [&](int which) {
      return half_in(given[i], which) * half_in(given[i + 1], which) + half_in(given[i + 2], which);
    };
    results.push_back(as_halves(sum(0), sum(1)));
  }
  return results;
}

/// A sign, a fraction and 16 exponents from 2 up, of which the last overflows.
constexpr int32_t kKeptBits = ~0x78000000;
constexpr int32_t kTwo = 0x40000000;

void emit_rounding(const Values& given, BufferId buffer) {
  const auto number = [&](size_t i) {
    return bitcast((given[kBits + i] & kKeptBits) | kTwo, ScalarType::Float);
  };
  store_results(buffer, {pack_halves(number(0), number(1))});
}

Words expect_rounding(const Words& given, const Capabilities& /*device*/) {
  const auto number = [&](size_t i) { return std::bit_cast<float>((given[i] & kKeptBits) | kTwo); };
  Words results;
  for (size_t i = kBits; i < given.size(); i += kEach)
    results.push_back(as_halves(number(i), number(i + 1)));
  return results;
}

/// A byte from each thread, and then a half from each.
void emit_narrow_stores(const Values& given, BufferId buffer) {
  const shader::Index& thread = given[0].builder().thread();
  store_fields(buffer, thread, 8, Values{given[kBits]});
  store_fields(buffer, thread + (thread.range().high + 1) / 2, 16, Values{given[kBits]});
}

Words expect_narrow_stores(const Words& given, const Capabilities& /*device*/) {
  Words results;
  for (const size_t bits : {8U, 16U}) {
    for (size_t thread = 0; thread < given.size() / kEach; ++thread) {
      if (thread * bits % 32 == 0) results.push_back(0);
      results.back() |= (given[thread * kEach + kBits] & ((1 << bits) - 1)) << (thread * bits % 32);
    }
  }
  return results;
}

void emit_dots(const Values& given, BufferId buffer) {
  const Value one = given[0].like(1);
  store_results(buffer, {byte_dot(given[kBits], true, given[kBits + 1], one),
                         byte_dot(given[kBits], false, given[kBits + 1], one)});
}

Words expect_dots(const Words& given, const Capabilities& /*device*/) {
  Words results;
  for (size_t i = kBits; i < given.size(); i += kEach) {
    for (const MatrixType type : {MatrixType::SignedBytes, MatrixType::UnsignedBytes})
      results.push_back(dot_of(given[i], given[i + 1], type) + 1);
  }
  return results;
}

void emit_matrices(const Values& given, BufferId buffer) {
  Values results;
  for (const MatrixType type : kMatrixTypes) {
    const bool is_half = type == MatrixType::Half;
    std::vector<shader::Variable> sums;
    while (sums.size() < 4) {
      const Value start = given[0].builder().integer(std::ssize(sums));
      sums.emplace_back(is_half ? convert(start, ScalarType::Float) : start);
    }
    const auto words = std::span(given).subspan(is_half ? 0 : kBits);
    matrix_fma(type, sums, words.first(4), words.subspan(4, 2));
    for (const shader::Variable& sum : sums) results.push_back(convert(sum.get(), ScalarType::Int));
  }
  store_results(buffer, results);
}

Words expect_matrices(const Words& given, const Capabilities& /*device*/) {
  Words results;
  for (size_t thread = 0; thread < given.size() / kEach; ++thread) {
    for (const MatrixType type : kMatrixTypes) {
      const auto word = [&](size_t holder, size_t i) {
        return given[holder * kEach + (type == MatrixType::Half ? 0 : kBits) + i];
      };
      for (size_t sum = 0; sum < 4; ++sum) {
        const size_t row = thread / 4 * 4;
        const size_t column = thread / 32 * 32 + (thread % 4 * 2 + sum % 2) * 4;
        results.push_back(static_cast<int32_t>(sum));
        for (size_t depth = 0; depth < 8; ++depth) {
          results.back() += dot_of(word(row + depth % 4, depth / 4 * 2 + sum / 2),
                                   word(column + depth % 4, 4 + depth / 4), type);
        }
      }
    }
  }
  return results;
}

/// In OpenCL these are part of the language.
bool is_optional(const Capabilities& device) { return device.dialect == Dialect::SpirV; }

constexpr auto kKnownAnswers = std::to_array<KnownAnswer>({
    {"subgroups", [](const Capabilities& device) { return device.subgroup_size > 1; },
     [](Capabilities& device) {
       device.subgroup_size = 1;
       device.matrix_tiles = false;
     },
     emit_shuffles, expect_shuffles},
    {"exact_arithmetic",
     [](const Capabilities& device) { return device.exact_arithmetic && is_optional(device); },
     [](Capabilities& device) { device.exact_arithmetic = device.bounds_keep_nan = false; },
     emit_exact_arithmetic, expect_exact_arithmetic},
    {"half_arithmetic", [](const Capabilities& device) { return device.half_arithmetic; },
     [](Capabilities& device) { device.half_arithmetic = false; }, emit_half_fma, expect_half_fma},
    {"half_rounding",
     [](const Capabilities& device) { return device.rounds_halves && is_optional(device); },
     [](Capabilities& device) { device.rounds_halves = false; }, emit_rounding, expect_rounding},
    {"narrow_stores",
     [](const Capabilities& device) { return device.narrow_stores && is_optional(device); },
     [](Capabilities& device) { device.narrow_stores = false; }, emit_narrow_stores,
     expect_narrow_stores},
    {"dot_products", [](const Capabilities& device) { return device.byte_dot; },
     [](Capabilities& device) { device.byte_dot = false; }, emit_dots, expect_dots},
    {"matrix_units", [](const Capabilities& device) { return device.matrix_tiles; },
     [](Capabilities& device) { device.matrix_tiles = false; }, emit_matrices, expect_matrices},
});

}  // namespace

Words KnownAnswer::given(const Capabilities& device) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same in every process
  const auto small = [&] {
    return static_cast<float>(1 + random() % 8) * (random() % 2 == 0 ? 1.0F : -1.0F);
  };
  Words words(static_cast<size_t>(trial_threads(device)) * kEach);
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = i % kEach < kBits ? as_halves(small(), small()) : static_cast<int32_t>(random());
  return words;
}

shader::Kernel KnownAnswer::kernel(const Capabilities& device) const {
  const Words all = given(device);
  shader::Builder builder(name, device, trial_threads(device), 1);
  const BufferId input = builder.add_buffer(shader::BufferKind::Input, std::ssize(all) * 4);
  Values own;
  for (int64_t i = 0; i < kWordsEach; ++i)
    own.push_back(load_word(input, builder.thread() * kWordsEach + i, builder.boolean(true)));
  emit(own, builder.add_buffer(shader::BufferKind::Output, std::ssize(expected(all, device)) * 4));
  return builder.finish();
}

std::vector<KnownAnswer> known_answers_for(const Capabilities& device) {
  // PTX defines its instructions by the GPU's architecture, so there a driver claims nothing.
  if (device.dialect == Dialect::Cuda || device.dialect == Dialect::OpenClWithPtx) return {};
  std::vector<KnownAnswer> answers;
  std::ranges::copy_if(kKnownAnswers, std::back_inserter(answers),
                       [&](const KnownAnswer& answer) { return answer.applies_to(device); });
  return answers;
}

}  // namespace litejet
