// Writes a SPIR-V 1.3 module that has one compute function.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <vector>

#include "base/scalar.h"

namespace litejet::shader::spirv {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

/// From SPV_KHR_cooperative_matrix, which is newer than Debian 12's headers.
inline constexpr auto kCooperativeMatrices = static_cast<spv::Capability>(6022);

class Module {
 public:
  explicit Module(int threads);

  Id fresh() { return next_id_++; }
  void require(spv::Capability capability, const char* extension = nullptr);
  void add_mode(spv::ExecutionMode mode, uint32_t operand) { modes_.emplace(mode, operand); }
  void decorate(Id target, spv::Decoration decoration, const Words& operands = {});

  /// Equal types, and equal constants, are declared once.
  Id type(spv::Op op, const Words& operands = {});
  Id constant(spv::Op op, Id type, const Words& operands = {});
  /// An Int is unsigned: SPIR-V's instructions say how they read its sign.
  Id scalar_type(ScalarType type);
  Id word_type() { return scalar_type(ScalarType::Int); }
  /// Of 1, 2, 4, 8 or 16 bytes.
  Id block_type(int64_t bytes);
  Id half_type();
  Id vector_type(Id element, uint32_t count) { return type(spv::OpTypeVector, {element, count}); }
  Id word(int64_t bits) { return constant(spv::OpConstant, word_type(), {static_cast<Id>(bits)}); }

  Id variable(spv::StorageClass storage, Id type);
  /// A storage buffer that is an array of blocks of this size.
  Id storage_buffer(uint32_t binding, int64_t block_bytes);
  Id built_in(spv::BuiltIn which, uint32_t axis);

  // These add to the function.
  Id op(spv::Op op, Id type, const Words& operands);
  Id extended(GLSLstd450 function, Id type, Words operands);
  void effect(spv::Op op, const Words& operands = {});
  /// An operation on two words.
  Id integer(spv::Op operation, Id a, Id b) { return op(operation, word_type(), {a, b}); }
  Id part(Id type, Id whole, uint32_t position) {
    return op(spv::OpCompositeExtract, type, {whole, position});
  }

  bool has_vulkan_memory_model() const;
  std::string finish();

 private:
  int threads_;
  Id next_id_ = 1;
  Id library_;
  std::set<spv::Capability> capabilities_;
  std::set<std::string> extensions_;
  std::set<std::pair<spv::ExecutionMode, uint32_t>> modes_;
  std::map<Words, Id> declared_;
  std::map<int64_t, Id> buffer_types_;
  std::map<spv::BuiltIn, Id> built_ins_;
  Words decorations_;
  Words declarations_;
  Words locals_;
  Words body_;
};

/// What a pipeline must know of a finished module.
struct Signature {
  uint32_t buffers = 0;
  bool has_matrices = false;
};
Signature signature_of(std::span<const uint32_t> module);

}  // namespace litejet::shader::spirv
