#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/error.h"
#include "base/integers.h"
#include "shader/memory.h"

namespace litejet::shader {
namespace {

/// What an integer value comes to in one thread.
Scalar run(Value value, int64_t thread, int64_t group) {
  const Instruction& made = value.definition();
  std::vector<Scalar> operands(made.operands.size());
  for (size_t i = 0; i < operands.size(); ++i) operands[i] = run(value.operand(i), thread, group);
  switch (made.opcode) {
    case Opcode::Thread: return {ScalarType::Int, thread};
    case Opcode::Group: return {ScalarType::Int, group};
    case Opcode::Quotient:
      return {ScalarType::Int, static_cast<uint32_t>(operands[0].bits) / made.a};
    case Opcode::Apply: return evaluate(static_cast<ScalarOp>(made.a), operands);
    default: return {made.type, made.a};
  }
}

int64_t count_of(const Kernel& kernel, Opcode opcode) {
  return std::ranges::count(kernel.instructions, opcode, &Instruction::opcode);
}

TEST(Index, AlgebraAgreesWithPlainArithmetic) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto pick = [&](int64_t low, int64_t high) {
      return std::uniform_int_distribution(low, high)(random);
    };
    Builder builder("test", {}, 12, 9);
    const int64_t thread = pick(0, 11);
    const int64_t group = pick(0, 8);
    std::vector<std::pair<Index, int64_t>> made{{builder.thread(), thread},
                                                {builder.group(), group}};
    for (int step = 0; step < 6; ++step) {
      const auto [a, x] = made[random() % made.size()];
      const auto [b, y] = made[random() % made.size()];
      const int64_t factor = pick(-4, 8);
      const int64_t offset = pick(-9, 9);
      const int64_t divisor = pick(1, 12);
      const Index sum = a * factor + b + offset;
      const int64_t total = x * factor + y + offset;
      const int64_t quotient = floor_div(total, divisor);
      made.emplace_back(sum / divisor, quotient);
      made.emplace_back(sum % divisor, total - quotient * divisor);
      made.emplace_back(at_most(sum, divisor), std::min(total, divisor));
      ASSERT_EQ(run(less(builder, sum, b), thread, group).bits != 0, total < y);
    }
    for (const auto& [index, expected] : made) {
      ASSERT_EQ(run(index.value(builder), thread, group).bits, expected);
      ASSERT_TRUE(index.range().low <= expected && expected <= index.range().high);
    }
  }
}

TEST(Index, AReshapeCostsNoDivision) {
  Builder builder("test", {}, 105, 8);
  const Index position = builder.group() * 105 + builder.thread();
  constexpr std::array<int64_t, 4> kShape{4, 7, 5, 6};
  EXPECT_EQ(flatten(unflatten(position, kShape), kShape), position);
}

TEST(Memory, AlignedNeighboursShareOneLoadAndOneStore) {
  Builder builder("test", {}, 32, 1);
  const BufferId input = builder.add_buffer(BufferKind::Input, 512);
  const BufferId output = builder.add_buffer(BufferKind::Output, 512);
  Values halves;
  for (int64_t i = 0; i < 8; ++i)
    halves.push_back(load_half(input, builder.thread() * 8 + i, builder.boolean(true)));
  store_halves(output, builder.thread() * 8, halves);
  const Kernel kernel = builder.finish();
  EXPECT_EQ(count_of(kernel, Opcode::Load), 1);
  EXPECT_EQ(count_of(kernel, Opcode::Store), 1);
  EXPECT_EQ(count_of(kernel, Opcode::UnpackHalf), 0);
}

TEST(Builder, RefusesABarrierUnderACondition) {
  Builder builder("test", {}, 32, 1);
  EXPECT_THROW(builder.when(less(builder, builder.thread(), 4), [&] { builder.barrier(); }), Error);
}

TEST(Builder, RefusesLoopsThatTheDeviceWouldCutShort) {
  Builder builder("test", {.max_loop_iterations = 1000}, 1, 1);
  builder.loop(40, [&](const Index&) { builder.loop(40, [](const Index&) {}); });
  EXPECT_THROW(builder.finish(), Error);
}

TEST(Builder, CountsARunTimeLoopAtItsLongest) {
  for (const int threads : {1001, 1002}) {
    Builder builder("test", {.max_threads = 1024, .max_loop_iterations = 1000}, threads, 1);
    builder.loop(builder.thread(), [](const Index&) {});
    if (threads == 1001) {
      EXPECT_NO_THROW(builder.finish());
    } else {
      EXPECT_THROW(builder.finish(), Error);
    }
  }
}

}  // namespace
}  // namespace litejet::shader
