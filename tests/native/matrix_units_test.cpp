// Schedules for matrix units and subgroups, interpreted, against those that every device runs.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "base/integers.h"
#include "import/normalization.h"
#include "interpreted_graph.h"

namespace litejet {
namespace {

using graph::Graph;
using graph::Tensor;

class MatrixUnits : public testing::Test {
 protected:
  Bytes sampled(Type type, int64_t count, const std::function<double(int64_t)>& value) {
    Bytes bytes(static_cast<size_t>(round_up(byte_count(type, count), shader::kWidestAccess)));
    std::uniform_real_distribution<double> uniform(-1, 1);
    const double reach = type == Type::Float32 ? 1 : highest(type).number();
    for (int64_t i = 0; i < count; ++i)
      write_element(type, bytes, i,
                    Scalar::of(scalar_type(type), value ? value(i) : reach * uniform(random_)));
    return bytes;
  }

  Tensor input(const Shape& shape, Type type = Type::Float32,
               const std::function<double(int64_t)>& value = {}) {
    inputs_.push_back(sampled(type, element_count(shape), value));
    return graph_.add_input(type, shape);
  }

  Tensor weights(const Shape& shape, Type type) {
    return graph_.add_constant(type, shape,
                               SharedBytes::take(sampled(type, element_count(shape), {})));
  }

  Outcome run(const Fused& fused, size_t links, const kernels::Schedule& ending) const {
    std::vector<kernels::BuiltKernel> built;
    for (const kernels::Task& task : std::span(fused.tasks).first(fused.tasks.size() - links))
      built.push_back(build(task, schedules_for(task)[0]));
    built.push_back(build(fused.tasks.back(), ending));
    return fused.run(built, inputs_);
  }

  /// Tries up to six of the wanted schedules, from the likeliest to the least likely.
  void expect_agreement(Tensor output, std::string_view wanted, size_t links = 1) {
    graph_.add_output(output);
    const Fused plain(graph_, {.max_buffers = 16, .ieee_floats = true, .runs_on_cpu = true}, false);
    const Outcome want = run(plain, 1, plain.endings(1, "").at(0));
    const Fused fused(graph_, hopper(), true);
    const kernels::Schedules schedules = fused.endings(links, wanted);
    ASSERT_FALSE(schedules.empty());
    for (size_t rank = 0; rank < schedules.size(); rank += 1 + schedules.size() / 6) {
      const Outcome got = run(fused, links, schedules[rank]);
      double error = 0;
      double size = 0;
      for (size_t i = 0; i < want.values.size(); ++i) {
        error = std::hypot(error, got.values[i] - want.values[i]);
        size = std::hypot(size, want.values[i]);
      }
      EXPECT_LE(error, output.is_float() ? 3e-3 * size : 0) << schedules[rank].description;
      EXPECT_FALSE(got.has_overflowed) << schedules[rank].description;
    }
  }

  /// Two heads. `mask` is given the scores.
  Tensor attention(const Shape& sizes, const std::function<Tensor(Tensor)>& mask, double gain = 1) {
    const auto [queries, keys, depth, width] = std::tuple(sizes[0], sizes[1], sizes[2], sizes[3]);
    const Tensor query =
        input({2, queries, depth}, Type::Float32, [&](int64_t i) { return gain * std::sin(i); });
    const Tensor scores = mask(matmul(query, input({2, keys, depth})));
    return matmul(import::softmax(scores, 0.5), input({2, width, keys}));
  }

  /// Row r sees the first `seen` + r keys.
  Tensor causal(Tensor scores, int64_t seen, Type type, double visible, double hidden) {
    const int64_t keys = scores.size(2);
    return input({scores.size(1), keys}, type,
                 [=](int64_t i) { return i % keys < seen + i / keys ? visible : hidden; });
  }

  Graph graph_;
  std::vector<Bytes> inputs_;
  std::mt19937 random_{1};
};

TEST_F(MatrixUnits, RaggedProductOfHalves) {
  expect_agreement(matmul(input({37, 100}), weights({67, 100}, Type::Float32)), "matrix");
}

TEST_F(MatrixUnits, DeepProductThroughStages) {
  const Tensor x = unary(ScalarOp::Tanh, input({64, 416}));
  expect_agreement(matmul(x, weights({72, 416}, Type::Float32)), "stages 3");
}

TEST_F(MatrixUnits, ProductOfBytesWithAZeroPoint) {
  const Tensor sums = matmul(input({20, 200}, Type::UInt8), weights({36, 200}, Type::Int8), 3);
  expect_agreement(sums, "matrix");
}

TEST_F(MatrixUnits, ConvolutionOfThreeChannels) {
  const graph::Sliding axis{.size = 3, .stride = 2, .before = 1, .outputs = 6};
  const Tensor sums = convolution(input({1, 12, 12, 3}), weights({24, 3, 3, 3}, Type::Float32),
                                  {axis, axis, Scalar::of_float(0)});
  expect_agreement(sums, "matrix");
}

TEST_F(MatrixUnits, PromptByIntegerWeights) {
  expect_agreement(matmul(input({32, 192}), weights({48, 192}, Type::Int8)), "matrix");
}

TEST_F(MatrixUnits, NormalisedTokenByBlocksOfFourBits) {
  const Tensor steps = reshape(cast(weights({96, 256}, Type::Int4), Type::Float32), {-1, 32});
  const Tensor real = reshape(steps * weights({96 * 8, 1}, Type::Float32), {96, 256});
  const Tensor x = import::standardize(input({1, 256}), {1}, 1e-5);
  expect_agreement(matmul(x, real), "chain", 2);
}

TEST_F(MatrixUnits, FewRowsByRaggedIntegerWeights) {
  expect_agreement(matmul(input({3, 328}), weights({43, 328}, Type::Int8)), "matrix");
}

TEST_F(MatrixUnits, TokenByBlocksWhoseScalesAreHalves) {
  const auto halves = [](int64_t i) { return static_cast<double>(i % 1999 - 999) / 1024; };
  const Tensor scales = graph_.add_constant(
      Type::Float32, {1 << 14, 1}, SharedBytes::take(sampled(Type::Float32, 1 << 14, halves)));
  const Tensor steps = reshape(cast(weights({64, 1024}, Type::Int4), Type::Float32), {-1, 4});
  expect_agreement(matmul(input({1, 1024}), reshape(steps * scales, {64, 1024})), "matrix");
}

TEST_F(MatrixUnits, AttentionWithNoMask) {
  expect_agreement(attention({20, 96, 40, 12}, [](Tensor x) { return x; }), "attention", 3);
}

TEST_F(MatrixUnits, AttentionOverAPartlyFilledCache) {
  const auto mask = [&](Tensor x) { return x + causal(x, 30, Type::Float32, 0, -HUGE_VAL); };
  expect_agreement(attention({16, 320, 64, 64}, mask), "attention", 3);
}

TEST_F(MatrixUnits, AttentionWithARowThatSeesNothing) {
  const auto mask = [&](Tensor x) { return select(causal(x, -1, Type::Bool, 1, 0), x, -2e38); };
  expect_agreement(attention({21, 131, 32, 32}, mask), "attention", 3);
}

TEST_F(MatrixUnits, AttentionNoticesAQueryThatOverflows) {
  graph_.add_output(
      attention({16, 64, 32, 32}, [](Tensor x) { return unary(ScalarOp::Tanh, x); }, 1e5));
  const Fused fused(graph_, hopper(), true);
  EXPECT_TRUE(run(fused, 3, fused.endings(3, "attention").at(0)).has_overflowed);
}

}  // namespace
}  // namespace litejet
