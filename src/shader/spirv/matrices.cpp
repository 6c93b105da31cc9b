#include "shader/spirv/matrices.h"

namespace litejet::shader::spirv {
namespace {

// From SPV_KHR_cooperative_matrix.
constexpr auto kOpMatrixType = static_cast<spv::Op>(4456);
constexpr auto kOpMultiplyAdd = static_cast<spv::Op>(4459);
constexpr uint32_t kAllAreSigned = 0xF;
enum class Use : uint8_t { Left, Right, Sums };

constexpr uint32_t kRows = 16;
constexpr uint32_t kColumns = 8;
constexpr uint32_t kDepthWords = 8;

class Product {
 public:
  Product(Module& module, MatrixType type)
      : module_(module), type_(type), per_word_(type == MatrixType::Half ? 2 : 4) {
    if (type == MatrixType::Half) {
      element_ = module.half_type();
      sum_ = held_ = module.scalar_type(ScalarType::Float);
      return;
    }
    module.require(spv::CapabilityInt8);
    element_ = module.type(spv::OpTypeInt, {8, 1});
    sum_ = module.type(spv::OpTypeInt, {32, 1});
    held_ = module.word_type();
  }

  void add_to(const Words& variables, Words left, const Words& right) {
    Words sums;
    for (const Id variable : variables)
      sums.push_back(as(sum_, module_.op(spv::OpLoad, held_, {variable})));
    // NVIDIA's driver numbers a thread's elements row by row, and `mma.sync` by halves of the
    // depth.
    std::swap(left[1], left[2]);
    // Devices multiply no unsigned bytes by signed ones, so x is taken as (x - 128) - (-128).
    const bool is_unsigned = type_ == MatrixType::UnsignedBytes;
    for (Id& word : left) {
      if (is_unsigned) word = module_.integer(spv::OpBitwiseXor, word, module_.word(0x80808080));
    }
    const Id weights = matrix(Use::Right, elements_of(right));
    Id result = multiply(matrix(Use::Left, elements_of(left)), weights, matrix(Use::Sums, sums));
    if (is_unsigned) {
      const Id lowest = module_.constant(spv::OpConstant, element_, {static_cast<uint32_t>(-128)});
      const Id offset =
          multiply(module_.constant(spv::OpConstantComposite, type_of(Use::Left), {lowest}),
                   weights, zeros(Use::Sums));
      result = module_.op(spv::OpISub, type_of(Use::Sums), {result, offset});
    }
    for (uint32_t i = 0; i < variables.size(); ++i)
      module_.effect(spv::OpStore, {variables[i], as(held_, module_.part(sum_, result, i))});
  }

 private:
  Id as(Id type, Id sum) { return sum_ == held_ ? sum : module_.op(spv::OpBitcast, type, {sum}); }

  Id type_of(Use use) {
    const uint32_t depth = kDepthWords * per_word_;
    return module_.type(
        kOpMatrixType,
        {use == Use::Sums ? sum_ : element_, module_.word(spv::ScopeSubgroup),
         module_.word(use == Use::Right ? depth : kRows),
         module_.word(use == Use::Left ? depth : kColumns), module_.word(static_cast<int>(use))});
  }

  Id zeros(Use use) {
    const Id zero = module_.constant(spv::OpConstant, use == Use::Sums ? sum_ : element_, {0});
    return module_.constant(spv::OpConstantComposite, type_of(use), {zero});
  }

  Words elements_of(const Words& words) {
    Words elements;
    for (const Id word : words) {
      const Id parts = module_.op(spv::OpBitcast, module_.vector_type(element_, per_word_), {word});
      for (uint32_t i = 0; i < per_word_; ++i) elements.push_back(module_.part(element_, parts, i));
    }
    return elements;
  }

  Id matrix(Use use, const Words& elements) {
    const Id type = type_of(use);
    Id whole = zeros(use);
    for (uint32_t i = 0; i < elements.size(); ++i)
      whole = module_.op(spv::OpCompositeInsert, type, {elements[i], whole, i});
    return whole;
  }

  Id multiply(Id left, Id right, Id sums) {
    Words operands{left, right, sums};
    if (type_ != MatrixType::Half) operands.push_back(kAllAreSigned);
    return module_.op(kOpMultiplyAdd, type_of(Use::Sums), operands);
  }

  Module& module_;
  MatrixType type_;
  uint32_t per_word_;
  Id element_;
  Id sum_;
  Id held_;  ///< The type of the variables that hold the sums
};

}  // namespace

void allow_matrices(Module& module) {
  module.require(kCooperativeMatrices, "SPV_KHR_cooperative_matrix");
  module.require(spv::CapabilityVulkanMemoryModel, "SPV_KHR_vulkan_memory_model");
}

void multiply_matrices(Module& module, MatrixType type, const Words& operands) {
  const auto first = operands.begin();
  Product(module, type).add_to({first, first + 4}, {first + 4, first + 8}, {first + 8, first + 10});
}

}  // namespace litejet::shader::spirv
