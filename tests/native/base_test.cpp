#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <thread>

#include "base/bulk_copy.h"
#include "base/half.h"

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

}  // namespace
}  // namespace litejet
