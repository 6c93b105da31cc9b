// Scans, sorts, scatters and suppression, interpreted with every schedule of three devices.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "graph/ops.h"
#include "interpreted_graph.h"

namespace litejet {
namespace {

using graph::Tensor;

class Orderings : public testing::Test {
 protected:
  /// Whole numbers, so that sums are exact in any order.
  Tensor values(const Shape& shape, Type type, int low, int high) {
    std::uniform_int_distribution uniform(low, high);
    std::vector<Scalar> elements;
    while (std::ssize(elements) < element_count(shape))
      elements.push_back({ScalarType::Int, uniform(random_)});
    return constant(known_, type, shape, elements);
  }

  /// Runs `build` on inputs that hold the values of `operands`.
  void expect(const std::vector<double>& want, const graph::Tensors& operands,
              const std::function<Tensor(const graph::Tensors&)>& build) {
    graph::Graph graph;
    graph::Tensors inputs;
    std::vector<Bytes> given;
    for (const Tensor operand : operands) {
      inputs.push_back(graph.add_input(operand.type(), operand.shape()));
      const ByteView data = operand.node().as<graph::Constant>().data.view;
      given.emplace_back(data.begin(), data.end());
    }
    graph.add_output(build(inputs));
    const Capabilities with_wide_subgroups{.max_threads = 256, .subgroup_size = 64};
    for (const Capabilities& device : {hopper(), Capabilities(), with_wide_subgroups}) {
      const Fused fused(graph, device, false);
      for (size_t rank = 0; rank < 24; rank += 1 + rank) {
        std::vector<kernels::BuiltKernel> built;
        std::string chosen;
        for (const kernels::Task& task : fused.tasks) {
          const kernels::Schedules schedules = schedules_for(task);
          built.push_back(kernels::build(task, schedules[rank % schedules.size()]));
          chosen += schedules[rank % schedules.size()].description + "; ";
        }
        ASSERT_EQ(fused.run(built, given).values, want) << chosen;
      }
    }
  }

  static std::vector<double> numbers(Tensor known) {
    std::vector<double> all;
    for (const Scalar value : known_values(known).value_or(std::vector<Scalar>()))
      all.push_back(value.number());
    return all;
  }

  /// Folding is plain loops on the host.
  void expect_as_folded(const graph::Tensors& operands,
                        const std::function<Tensor(const graph::Tensors&)>& build) {
    expect(numbers(build(operands)), operands, build);
  }

  graph::Graph known_;
  std::mt19937 random_{1};
};

TEST_F(Orderings, SumsOverSubgroups) {
  expect_as_folded({values({3, 1024}, Type::Int32, -9, 9)},
                   [](const graph::Tensors& x) { return reduce(ScalarOp::Add, x[0], {1}); });
}

TEST_F(Orderings, ScansOfEachKind) {
  bool flag = false;
  for (const ScalarOp op : {ScalarOp::Add, ScalarOp::Mul, ScalarOp::Max}) {
    for (const Shape& shape : {Shape{3, 301, 1}, Shape{1, 70, 6}}) {
      flag = !flag;
      expect_as_folded({values(shape, op == ScalarOp::Max ? Type::Int8 : Type::Int64, -100, 100)},
                       [&](const auto& x) {
                         return cast(scan(op, x[0], 1, {op != ScalarOp::Mul, flag}), Type::Int32);
                       });
    }
  }
}

TEST_F(Orderings, ScanInStages) {
  expect_as_folded({values({1100, 9}, Type::Float32, -9, 9)}, [](const auto& x) {
    return scan(ScalarOp::Min, x[0], 0, {.is_reversed = true});
  });
}

TEST_F(Orderings, SortIsStableAlongAnyAxis) {
  const Tensor keys = values({2100}, Type::Float32, -50, 50);
  const std::vector<double> key = numbers(keys);
  std::vector<double> order(key.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](double i) { return key[static_cast<size_t>(i)]; });
  expect(order, {keys}, [](const auto& x) { return sort_order(x[0], 0); });
  expect_as_folded({values({2, 45, 3}, Type::Int64, -5, 5)},
                   [](const auto& x) { return sort_order(x[0], 1, true, 17); });
}

TEST_F(Orderings, ScattersSkipRowsOutOfRange) {
  const std::vector<std::optional<ScalarOp>> ops{ScalarOp::Add, ScalarOp::Min, ScalarOp::Max, {}};
  for (const std::optional<ScalarOp> op : ops) {
    for (const auto& [type, count] :
         {std::pair(Type::Float32, 7), {Type::Float32, 200}, {Type::Int32, 200}}) {
      expect_as_folded({values({6, 2}, type, -99, 99), values({count}, Type::Int64, -1, 6),
                        values({count, 2}, type, -999, 999)},
                       [&](const auto& x) { return scatter(op, x[0], x[1], x[2]); });
    }
  }
}

TEST_F(Orderings, SuppressionKeepsTheEarliestBestOfEachPlace) {
  constexpr int kPlaces = 5;
  for (const int64_t count : {40, 1500}) {
    const std::vector<double> places = numbers(values({count}, Type::Int32, 0, kPlaces - 1));
    const Tensor scores = values({1, count}, Type::Float32, -3, 30);
    const std::vector<double> score = numbers(scores);
    std::vector<float> corners;
    for (const double place : places)
      corners.insert(corners.end(),
                     {0, static_cast<float>(place), 1, static_cast<float>(place + 1)});
    std::vector<size_t> order(places.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return score[i]; });
    std::vector<double> want;
    std::set<double> taken;
    for (const size_t i : order) {
      if (score[i] > 0 && taken.insert(places[i]).second) want.push_back(static_cast<double>(i));
    }
    want.resize(kPlaces + 2);
    expect(want,
           {reshape(floats(known_, corners), {count, 4}), scores, floats(known_, {0.5, 0, 0})},
           [](const auto& x) { return suppress(x[0], x[1], x[2], kPlaces + 2, {}).boxes; });
  }
}

}  // namespace
}  // namespace litejet
