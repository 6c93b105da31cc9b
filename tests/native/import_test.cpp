#include <gtest/gtest.h>

#include "host/int_array.h"
#include "import/op.h"

namespace litejet {
namespace {

constexpr int kLogisticCode = 14;
constexpr int kNegCode = 59;

/// Why an op from one float tensor to another is declined, if it is. No host here has an op that
/// is newer than Litejet.
std::string refusal(int builtin_code, int version) {
  const host::OwnedIntArray first = host::make_int_array(std::vector{0});
  const host::OwnedIntArray second = host::make_int_array(std::vector{1});
  const host::Tensor tensor{.type = host::DataType::Float32, .dims = second.get()};
  std::array tensors{tensor, tensor};
  host::Context context{.tensor_count = tensors.size(), .tensors = tensors.data()};
  try {
    const import::Op op({.context = context, .handles = {}, .scores = {}}, 0,
                        {.inputs = first.get(), .outputs = second.get()},
                        {.builtin_code = builtin_code, .version = version});
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Import, AnOpIsTakenUpToItsKnownVersion) {
  EXPECT_EQ(refusal(kLogisticCode, 1), "");
  EXPECT_EQ(refusal(kLogisticCode, 3), "");
  EXPECT_EQ(refusal(kLogisticCode, 4), "it has version 4, and Litejet knows it up to 3");
  EXPECT_EQ(refusal(kNegCode, 1), "");
  EXPECT_EQ(refusal(kNegCode, 2), "it has version 2, and Litejet knows it up to 1");
}

}  // namespace
}  // namespace litejet
