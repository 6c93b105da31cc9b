// What kernels do in place of a capability, and the answers by which the probe judges one.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "interpreted_graph.h"
#include "kernel_interpreter.h"
#include "plan/known_answers.h"
#include "shader/memory.h"

namespace litejet {
namespace {

using shader::Value;
using shader::Values;

template <typename T>
std::vector<T> interpreted(const shader::Kernel& kernel, const std::vector<T>& given) {
  const ByteView view = std::as_bytes(std::span(given));
  Bytes input(view.begin(), view.end());
  Bytes output(static_cast<size_t>(kernel.buffers[1].bytes));
  shader::interpret(kernel, kernel.groups, std::array{std::span(input), std::span(output)});
  std::vector<T> results(output.size() / sizeof(T));
  std::memcpy(results.data(), output.data(), output.size());
  return results;
}

TEST(KnownAnswers, AreWhatTheKernelLanguageMeans) {
  Capabilities device = hopper();
  device.dialect = Dialect::SpirV;
  const std::vector<KnownAnswer> answers = known_answers_for(device);
  EXPECT_EQ(answers.size(), 7U);
  const KnownAnswer::Words given = KnownAnswer::given(device);
  for (const KnownAnswer& answer : answers) {
    EXPECT_EQ(interpreted(answer.kernel(device), given), answer.expected(given, device))
        << answer.name;
    Capabilities lowered = device;
    answer.switch_off(lowered);
    EXPECT_FALSE(answer.applies_to(lowered)) << answer.name;
  }
}

/// Every pair of numbers of each length, with their neighbours and negatives.
std::vector<int64_t> long_pairs() {
  std::mt19937_64 random(1);
  std::vector<int64_t> numbers{0, INT64_MIN, INT64_MAX};
  for (const int bits : {0, 1, 15, 23, 24, 29, 30, 31, 32, 33, 34, 47, 55, 62}) {
    const int64_t power = int64_t{1} << bits;
    const int64_t any = power + static_cast<int64_t>(random() >> 1) % power;
    const int64_t tie = power + (power >> 24);
    for (const int64_t number : {power - 1, power, any, tie, tie + 1})
      numbers.insert(numbers.end(), {number, -number});
  }
  std::vector<int64_t> pairs;
  for (const int64_t a : numbers) {
    for (const int64_t b : numbers) pairs.insert(pairs.end(), {a, b});
  }
  return pairs;
}

void expect_same_in_words(const std::function<Value(Value, Value)>& compute) {
  static const std::vector<int64_t> pairs = long_pairs();
  const auto run = [&](bool long_integers) {
    const int64_t count = std::ssize(pairs) / 2;
    shader::Builder builder("test", {.long_integers = long_integers}, 1, count);
    const shader::BufferId input = builder.add_buffer(shader::BufferKind::Input, count * 16);
    const auto word = [&](int64_t i) {
      return load_word(input, builder.group() * 4 + i, builder.boolean(true));
    };
    const shader::Variable held(join_long(word(2), word(3)));
    held.set(convert(compute(join_long(word(0), word(1)), held.get()), ScalarType::Long));
    store_words(builder.add_buffer(shader::BufferKind::Output, count * 8), builder.group() * 2,
                to_words(held.get()));
    const shader::Kernel kernel = builder.finish();
    EXPECT_EQ(
        std::ranges::count(kernel.instructions, ScalarType::Long, &shader::Instruction::type) > 0,
        long_integers);
    return interpreted(kernel, pairs);
  };
  const std::vector<int64_t> got = run(false);
  const std::vector<int64_t> want = run(true);
  for (size_t i = 0; i < pairs.size() / 2; ++i)
    ASSERT_EQ(got[i], want[i]) << "on " << pairs[2 * i] << " and " << pairs[2 * i + 1];
}

TEST(LongWords, Arithmetic) {
  using enum ScalarOp;
  for (const ScalarOp op : {Add, Sub, Mul, Min, Max, Less, LessEqual, Equal, And, Or, Xor}) {
    SCOPED_TRACE(static_cast<int>(op));
    expect_same_in_words([&](Value a, Value b) { return binary(op, a, b); });
  }
  expect_same_in_words([](Value a, Value b) { return abs(a) + -b; });
  expect_same_in_words([](Value a, Value b) { return a << (b & 63); });
  expect_same_in_words([](Value a, Value b) { return a >> (b & 63); });
  expect_same_in_words([](Value a, Value b) { return binary(Div, a, select(equal(b, 0), 1, b)); });
}

TEST(LongWords, Conversions) {
  expect_same_in_words(
      [](Value a, Value /*b*/) { return bitcast(convert(a, ScalarType::Float), ScalarType::Int); });
  expect_same_in_words([](Value a, Value /*b*/) { return convert(a, ScalarType::Float) * 1.25; });
}

}  // namespace
}  // namespace litejet
