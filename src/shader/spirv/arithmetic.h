// The instructions that only compute a value from their operands, in SPIR-V.
#pragma once

#include <array>

#include "shader/kernel.h"
#include "shader/spirv/module.h"
#include "shader/target.h"

namespace litejet::shader::spirv {

class Arithmetic {
 public:
  /// At the start of the function.
  Arithmetic(Module& module, const Capabilities& device);

  /// `from` is the type of the last operand.
  Id compute(const Instruction& step, ScalarType from, const Words& operands);

 private:
  Id float_type() { return module_.scalar_type(ScalarType::Float); }
  Id on_booleans(ScalarOp op, const Words& operands);
  Id on_integers(ScalarOp op, const Words& operands);
  Id on_floats(ScalarOp op, const Words& operands);
  Id divide(Id a, Id b);
  Id multiply_high_rounded(Id a, Id b);
  Words hidden(Words operands);
  Id as_written(spv::Op op, const Words& operands);
  Id pack(const Words& fields);
  Id pack_halves(const Words& operands);
  Id half_fma(Words operands);
  Id byte_dot(bool are_signed, const Words& operands);
  void keep_special_values(uint32_t bits);

  Module& module_;
  const Capabilities& device_;
  std::array<Id, 2> unknown_zeros_{};
};

}  // namespace litejet::shader::spirv
