#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "base/bulk_copy.h"
#include "base/half.h"
#include "base/parallel.h"

namespace litejet {
namespace {

TEST(Half, EveryFiniteValueSurvivesAndMidpointsRoundToEven) {
  for (uint16_t half = 0; half < 0x7BFF; ++half) {
    const float value = half_to_float(half);
    const float middle = (value + half_to_float(half + 1)) / 2;
    ASSERT_EQ(float_to_half(value), half);
    ASSERT_EQ(float_to_half(-value), half | 0x8000);
    ASSERT_EQ(float_to_half(middle), half + half % 2);
    ASSERT_EQ(float_to_half(std::nextafter(middle, INFINITY)), half + 1);
  }
}

TEST(Half, OverflowIsInfiniteAndNanStaysNan) {
  EXPECT_EQ(half_to_float(float_to_half(65519)), kLargestHalf);
  EXPECT_EQ(half_to_float(float_to_half(65520)), INFINITY);
  EXPECT_TRUE(std::isnan(half_to_float(float_to_half(NAN))));
}

TEST(BulkCopy, CopiesExactlyItsBytesForSeveralCallersAtOnce) {
  const auto copy_some = [](int first) {
    std::vector<int> from(700001);
    for (int round = 0; round < 20; ++round) {
      std::iota(from.begin(), from.end(), first + round);
      std::vector<int> to(from.size() + 1, -1);
      bulk_copy(to.data(), from.data(), from.size() * sizeof(int));
      EXPECT_TRUE(std::equal(from.begin(), from.end(), to.begin()));
      EXPECT_EQ(to.back(), -1);
    }
  };
  const std::jthread other(copy_some, 1000);
  copy_some(0);
}

void give_others_time() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

TEST(ParallelFor, RunsEachJobOnceWhenNestedAndForSeveralCallers) {
  const auto run_some = [] {
    const std::thread::id caller = std::this_thread::get_id();
    for (size_t side = 0; side < 40; ++side) {
      std::vector<int> runs(side * side);
      parallel_for(side, [&](size_t row) {
        EXPECT_TRUE(row > 0 || std::this_thread::get_id() == caller);
        parallel_for(side, [&](size_t column) { ++runs[row * side + column]; });
      });
      EXPECT_EQ(runs, std::vector(side * side, 1));
    }
  };
  const std::jthread other(run_some);
  run_some();
}

TEST(ParallelFor, RethrowsOnlyOnceNoJobIsRunning) {
  for (size_t failing = 0; failing < 8; ++failing) {
    std::atomic<int> running = 0;
    const auto job = [&](size_t index) {
      give_others_time();
      if (index == failing) throw std::range_error("failed");
      ++running;
      give_others_time();
      --running;
    };
    EXPECT_THROW(parallel_for(8, job), std::range_error);
    EXPECT_EQ(running, 0);
  }
}

TEST(ParallelFor, KeepsItsThreadsAndLendsThemTheCallersRounding) {
  const unsigned cores = std::thread::hardware_concurrency();
  std::atomic<unsigned> threads = 0;
  for (const int rounding : {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(rounding);
    parallel_for(size_t{20} * cores, [&](size_t /*index*/) {
      [[maybe_unused]] thread_local const unsigned number = ++threads;
      EXPECT_EQ(std::fegetround(), rounding);
      give_others_time();
    });
  }
  EXPECT_GE(threads, std::min(cores, 2U));
  EXPECT_LE(threads, cores);
}

}  // namespace
}  // namespace litejet
