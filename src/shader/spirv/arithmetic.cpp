#include "shader/spirv/arithmetic.h"

#include "base/error.h"

namespace litejet::shader::spirv {
namespace {

constexpr const char* kFloatControls = "SPV_KHR_float_controls";

[[noreturn]] void refuse(ScalarOp op) {
  fail("scalar operation {} has no form in SPIR-V", static_cast<int>(op));
}

}  // namespace

Arithmetic::Arithmetic(Module& module, const Capabilities& device)
    : module_(module), device_(device) {
  if (device.exact_arithmetic) {
    keep_special_values(32);
    return;
  }
  // Launches are one group deep, which the compiler cannot know.
  const Id depth = module.built_in(spv::BuiltInWorkgroupId, 2);
  unknown_zeros_ = {depth, module.integer(spv::OpShiftRightLogical, depth, module.word(1))};
}

void Arithmetic::keep_special_values(uint32_t bits) {
  module_.require(spv::CapabilitySignedZeroInfNanPreserve, kFloatControls);
  module_.add_mode(spv::ExecutionModeSignedZeroInfNanPreserve, bits);
}

Id Arithmetic::on_booleans(ScalarOp op, const Words& operands) {
  const Id type = module_.scalar_type(ScalarType::Bool);
  switch (op) {
    case ScalarOp::And: return module_.op(spv::OpLogicalAnd, type, operands);
    case ScalarOp::Or: return module_.op(spv::OpLogicalOr, type, operands);
    case ScalarOp::Xor: return module_.op(spv::OpLogicalNotEqual, type, operands);
    case ScalarOp::Equal: return module_.op(spv::OpLogicalEqual, type, operands);
    case ScalarOp::Not: return module_.op(spv::OpLogicalNot, type, operands);
    default: refuse(op);
  }
}

/// OpSDiv is undefined where the quotient overflows.
Id Arithmetic::divide(Id a, Id b) {
  const Id size = module_.integer(spv::OpUDiv, on_integers(ScalarOp::Abs, {a}),
                                  on_integers(ScalarOp::Abs, {b}));
  const Id is_negative =
      on_integers(ScalarOp::Less, {on_integers(ScalarOp::Xor, {a, b}), module_.word(0)});
  return module_.op(spv::OpSelect, module_.word_type(),
                    {is_negative, on_integers(ScalarOp::Neg, {size}), size});
}

/// Not OpSMulExtended: Mesa folds constant factors of its operands together in 32 bits.
Id Arithmetic::multiply_high_rounded(Id a, Id b) {
  const Id word = module_.word_type();
  const Id product =
      module_.op(spv::OpUMulExtended, module_.type(spv::OpTypeStruct, {word, word}), {a, b});
  Id high = module_.part(word, product, 1);
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    const Id sign = module_.integer(spv::OpShiftRightArithmetic, one, module_.word(31));
    high = module_.integer(spv::OpISub, high, module_.integer(spv::OpBitwiseAnd, sign, other));
  }
  const Id next_bits =
      module_.integer(spv::OpShiftRightLogical, module_.part(word, product, 0), module_.word(30));
  const Id rounded =
      module_.integer(spv::OpShiftRightLogical,
                      module_.integer(spv::OpIAdd, next_bits, module_.word(1)), module_.word(1));
  return module_.integer(spv::OpIAdd, module_.integer(spv::OpIAdd, high, high), rounded);
}

Id Arithmetic::on_integers(ScalarOp op, const Words& operands) {
  const Id type = module_.scalar_type(is_comparison(op) ? ScalarType::Bool : ScalarType::Int);
  const auto plain = [&](spv::Op code) { return module_.op(code, type, operands); };
  switch (op) {
    case ScalarOp::Add: return plain(spv::OpIAdd);
    case ScalarOp::Sub: return plain(spv::OpISub);
    case ScalarOp::Mul: return plain(spv::OpIMul);
    case ScalarOp::Neg: return plain(spv::OpSNegate);
    case ScalarOp::Less: return plain(spv::OpSLessThan);
    case ScalarOp::LessEqual: return plain(spv::OpSLessThanEqual);
    case ScalarOp::Equal: return plain(spv::OpIEqual);
    case ScalarOp::And: return plain(spv::OpBitwiseAnd);
    case ScalarOp::Or: return plain(spv::OpBitwiseOr);
    case ScalarOp::Xor: return plain(spv::OpBitwiseXor);
    case ScalarOp::ShiftLeft: return plain(spv::OpShiftLeftLogical);
    case ScalarOp::ShiftRight: return plain(spv::OpShiftRightArithmetic);
    case ScalarOp::Min: return module_.extended(GLSLstd450SMin, type, operands);
    case ScalarOp::Max: return module_.extended(GLSLstd450SMax, type, operands);
    case ScalarOp::Abs: return module_.extended(GLSLstd450SAbs, type, operands);
    case ScalarOp::Div: return divide(operands[0], operands[1]);
    case ScalarOp::MulHighRounded: return multiply_high_rounded(operands[0], operands[1]);
    default: refuse(op);
  }
}

/// Without float controls a driver may drop x - x or fold 0 * x, but only if it sees where the
/// operands come from.
Words Arithmetic::hidden(Words operands) {
  if (device_.exact_arithmetic) return operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Id bits = module_.op(spv::OpBitcast, module_.word_type(), {operands[i]});
    operands[i] = module_.op(spv::OpBitcast, float_type(),
                             {module_.integer(spv::OpBitwiseXor, bits, unknown_zeros_.at(i))});
  }
  return operands;
}

Id Arithmetic::as_written(spv::Op op, const Words& operands) {
  const Id result = module_.op(op, float_type(), hidden(operands));
  module_.decorate(result, spv::DecorationNoContraction);
  return result;
}

Id Arithmetic::on_floats(ScalarOp op, const Words& operands) {
  const Id type = float_type();
  // Of a plain comparison and a choice, NVIDIA's driver makes a minimum that flushes subnormals.
  const auto bounded = [&](spv::Op passes) {
    const Id is_past = module_.op(
        passes, module_.scalar_type(ScalarType::Bool),
        {as_written(spv::OpFSub, operands), module_.constant(spv::OpConstant, type, {0})});
    return module_.op(spv::OpSelect, type, {is_past, operands[1], operands[0]});
  };
  switch (op) {
    case ScalarOp::Add: return as_written(spv::OpFAdd, operands);
    case ScalarOp::Sub: return as_written(spv::OpFSub, operands);
    case ScalarOp::Mul: return as_written(spv::OpFMul, operands);
    case ScalarOp::Reciprocal:
      return as_written(
          spv::OpFDiv,
          {module_.constant(spv::OpConstant, type, {std::bit_cast<uint32_t>(1.0F)}), operands[0]});
    case ScalarOp::Neg: return module_.op(spv::OpFNegate, type, operands);
    case ScalarOp::Abs: return module_.extended(GLSLstd450FAbs, type, operands);
    case ScalarOp::Fma: return module_.extended(GLSLstd450Fma, type, operands);
    case ScalarOp::RoundEven: return module_.extended(GLSLstd450RoundEven, type, operands);
    case ScalarOp::Rsqrt: return module_.extended(GLSLstd450InverseSqrt, type, hidden(operands));
    case ScalarOp::Min: return module_.extended(GLSLstd450NMin, type, hidden(operands));
    case ScalarOp::Max: return module_.extended(GLSLstd450NMax, type, hidden(operands));
    case ScalarOp::AtLeast: return bounded(spv::OpFOrdLessThan);
    case ScalarOp::AtMost: return bounded(spv::OpFOrdGreaterThan);
    default: refuse(op);
  }
}

Id Arithmetic::pack(const Words& fields) {
  const int64_t bits = 32 / std::ssize(fields);
  Id word = fields[0];
  for (int64_t i = 1; i < std::ssize(fields); ++i) {
    word = module_.op(
        spv::OpBitFieldInsert, module_.word_type(),
        {word, fields[static_cast<size_t>(i)], module_.word(i * bits), module_.word(bits)});
  }
  return word;
}

Id Arithmetic::pack_halves(const Words& operands) {
  const Id floats =
      module_.op(spv::OpCompositeConstruct, module_.vector_type(float_type(), 2), operands);
  if (!device_.rounds_halves)
    return module_.extended(GLSLstd450PackHalf2x16, module_.word_type(), {floats});
  module_.require(spv::CapabilityRoundingModeRTE, kFloatControls);
  module_.add_mode(spv::ExecutionModeRoundingModeRTE, 16);
  keep_special_values(16);
  const Id halves =
      module_.op(spv::OpFConvert, module_.vector_type(module_.half_type(), 2), {floats});
  return module_.op(spv::OpBitcast, module_.word_type(), {halves});
}

Id Arithmetic::half_fma(Words operands) {
  const Id halves = module_.vector_type(module_.half_type(), 2);
  for (Id& operand : operands) operand = module_.op(spv::OpBitcast, halves, {operand});
  return module_.op(spv::OpBitcast, module_.word_type(),
                    {module_.extended(GLSLstd450Fma, halves, operands)});
}

Id Arithmetic::byte_dot(bool are_signed, const Words& operands) {
  module_.require(spv::CapabilityDotProduct, "SPV_KHR_integer_dot_product");
  module_.require(spv::CapabilityDotProductInput4x8BitPacked);
  const Id dot =
      module_.op(are_signed ? spv::OpSDot : spv::OpSUDot, module_.word_type(),
                 {operands[1], operands[0], spv::PackedVectorFormatPackedVectorFormat4x8Bit});
  return module_.integer(spv::OpIAdd, dot, operands[2]);
}

Id Arithmetic::compute(const Instruction& step, ScalarType from, const Words& operands) {
  const Id type = module_.scalar_type(step.type);
  const auto a = static_cast<uint32_t>(step.a);
  switch (step.opcode) {
    case Opcode::Apply: {
      const auto op = static_cast<ScalarOp>(a);
      if (op == ScalarOp::Select) return module_.op(spv::OpSelect, type, operands);
      if (from == ScalarType::Bool) return on_booleans(op, operands);
      return from == ScalarType::Float ? on_floats(op, operands) : on_integers(op, operands);
    }
    case Opcode::Convert:
      return module_.op(from == ScalarType::Float ? spv::OpConvertFToS : spv::OpConvertSToF, type,
                        operands);
    case Opcode::Bitcast: return module_.op(spv::OpBitcast, type, operands);
    case Opcode::Quotient: return module_.integer(spv::OpUDiv, operands[0], module_.word(a));
    case Opcode::Field:
    case Opcode::SignedField:
      return module_.op(
          step.opcode == Opcode::Field ? spv::OpBitFieldUExtract : spv::OpBitFieldSExtract, type,
          {operands[0], module_.word(a), module_.word(step.b)});
    case Opcode::Pack: return pack(operands);
    case Opcode::UnpackHalf:
      return module_.part(
          type, module_.extended(GLSLstd450UnpackHalf2x16, module_.vector_type(type, 2), operands),
          a);
    case Opcode::PackHalves: return pack_halves(operands);
    case Opcode::RoughExp2: return module_.extended(GLSLstd450Exp2, type, operands);
    case Opcode::HalfFma: return half_fma(operands);
    case Opcode::ByteDot: return byte_dot(a != 0, operands);
    case Opcode::Component: return module_.part(type, operands[0], a);
    case Opcode::Shuffle:
      module_.require(spv::CapabilityGroupNonUniformShuffle);
      return module_.op(spv::OpGroupNonUniformShuffleXor, type,
                        {module_.word(spv::ScopeSubgroup), operands[0], module_.word(a)});
    default: fail("instruction {} has no form in SPIR-V", static_cast<int>(step.opcode));
  }
}

}  // namespace litejet::shader::spirv
