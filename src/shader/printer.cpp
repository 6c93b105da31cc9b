#include "shader/printer.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "shader/print.h"
#include "shader/spirv/print.h"

namespace litejet::shader {

std::string Printer::type_name(ScalarType type) {
  switch (type) {
    case ScalarType::Bool: return "bool";
    case ScalarType::Int: return "int";
    case ScalarType::Long: return "long";
    default: return "float";
  }
}

std::string Printer::block_type(int64_t bytes) const {
  if (bytes < 4) return bytes == 1 ? "unsigned char" : "unsigned short";
  return bytes == 4 ? "int" : text("int{}", bytes / 4);
}

std::string Printer::scalar_pattern(ScalarOp op, ScalarType type) {
  const bool is_float = type == ScalarType::Float;
  const bool is_bool = type == ScalarType::Bool;
  switch (op) {
    case ScalarOp::Add: return "$0 + $1";
    case ScalarOp::Sub: return "$0 - $1";
    case ScalarOp::Mul: return "$0 * $1";
    case ScalarOp::Div: return "$0 / $1";
    case ScalarOp::Reciprocal: return "1.0f / $0";
    case ScalarOp::Min: return is_float ? "fmin($0, $1)" : "min($0, $1)";
    case ScalarOp::Max: return is_float ? "fmax($0, $1)" : "max($0, $1)";
    case ScalarOp::Neg: return "-$0";
    case ScalarOp::Abs: return "fabs($0)";
    case ScalarOp::Fma: return "$0 * $1 + $2";
    case ScalarOp::Floor: return "floor($0)";
    case ScalarOp::RoundEven: return "rint($0)";
    case ScalarOp::Sqrt: return "sqrt($0)";
    case ScalarOp::Rsqrt: return "rsqrt($0)";
    case ScalarOp::Exp: return "exp($0)";
    case ScalarOp::Sin: return "sin($0)";
    case ScalarOp::Cos: return "cos($0)";
    case ScalarOp::Tanh: return "tanh($0)";
    case ScalarOp::Erfc: return "erfc($0)";
    case ScalarOp::Atan2: return "atan2($0, $1)";
    case ScalarOp::Less: return "$0 < $1";
    case ScalarOp::LessEqual: return "$0 <= $1";
    case ScalarOp::Equal: return "$0 == $1";
    case ScalarOp::And: return is_bool ? "$0 && $1" : "$0 & $1";
    case ScalarOp::Or: return is_bool ? "$0 || $1" : "$0 | $1";
    case ScalarOp::Xor: return "$0 ^ $1";
    case ScalarOp::Not: return "!$0";
    case ScalarOp::ShiftLeft: return "$0 << $1";
    case ScalarOp::ShiftRight: return "$0 >> $1";
    case ScalarOp::MulHighRounded: return "(int)(((long)$0 * $1 + 1073741824) >> 31)";
    case ScalarOp::Select: return "$0 ? $1 : $2";
    default: fail("scalar operation {} has no form here", static_cast<int>(op));
  }
}

std::string Printer::wrapping_pattern(ScalarOp op, ScalarType type) {
  const auto unsigned_form = [&](const char* before, const char* after) {
    return text("({0})({1}(unsigned {0})$0{2})", type_name(type), before, after);
  };
  switch (op) {
    case ScalarOp::Add: return unsigned_form("", " + $1");
    case ScalarOp::Sub: return unsigned_form("", " - $1");
    case ScalarOp::Mul: return unsigned_form("", " * $1");
    case ScalarOp::ShiftLeft: return unsigned_form("", " << $1");
    case ScalarOp::Neg: return unsigned_form("-", "");
    case ScalarOp::Abs: return text("$0 < 0 ? {} : $0", unsigned_form("-", ""));
    default: return scalar_pattern(op, type);
  }
}

std::string Printer::pattern(const Instruction& instruction) {
  const int64_t a = instruction.a;
  const int64_t b = instruction.b;
  switch (instruction.opcode) {
    case Opcode::Apply: {
      const auto op = static_cast<ScalarOp>(a);
      const ScalarType type = operand_type(instruction);
      return type == ScalarType::Float || b != 0 ? scalar_pattern(op, type)
                                                 : wrapping_pattern(op, type);
    }
    case Opcode::Convert: return text("({})$0", type_name(instruction.type));
    case Opcode::Quotient: return text("(int)((unsigned)$0 / {}u)", a);
    case Opcode::Field: return text("($0 >> {}) & {}", a, (1 << b) - 1);
    case Opcode::SignedField: return text("($0 << {}) >> {}", 32 - a - b, 32 - b);
    case Opcode::Pack:
      if (instruction.operands.size() == 2) return "($0 & 65535) | ($1 << 16)";
      return "($0 & 255) | (($1 & 255) << 8) | (($2 & 255) << 16) | ($3 << 24)";
    case Opcode::UnpackHalf: return a == 0 ? "lj_low_half($0)" : "lj_high_half($0)";
    case Opcode::PackHalves: return "lj_pack_halves($0, $1)";
    case Opcode::HalfFma: return "lj_half_fma($0, $1, $2)";
    case Opcode::JoinLong: return "((long)$1 << 32) | (long)(unsigned)$0";
    case Opcode::HighWord: return "(int)($0 >> 32)";
    case Opcode::Component:
      return text("$0.{}", std::string_view("xyzw").at(static_cast<size_t>(a)));
    case Opcode::Variable:
    case Opcode::Read: return "$0";
    case Opcode::Assign: return "$0 = $1";
    case Opcode::AwaitKernels: return "";
    default: fail("instruction {} has no form here", static_cast<int>(instruction.opcode));
  }
}

ScalarType Printer::operand_type(const Instruction& instruction) const {
  return kernel_.instructions.at(static_cast<size_t>(instruction.operands.back())).type;
}

std::string Printer::stored_words(const Instruction& store) {
  std::string words = "$1";
  for (size_t i = 2; i < store.operands.size(); ++i) words += text(", ${}", i);
  return words;
}

std::string Printer::atomic_name(const Instruction& atomic) {
  const auto op = static_cast<ScalarOp>(atomic.b);
  if (op == ScalarOp::Add) return "Add";
  return op == ScalarOp::Min ? "Min" : "Max";
}

std::string Printer::name_of(int id) {
  const Instruction& made = kernel_.instructions.at(static_cast<size_t>(id));
  if (made.opcode != Opcode::Constant) return text("v{}", id);
  const auto integer = [](int64_t value) {
    if (value == INT32_MIN) return std::string("(-2147483647 - 1)");
    return value < 0 ? text("({})", value) : text("{}", value);
  };
  switch (made.type) {
    case ScalarType::Bool: return made.a != 0 ? "true" : "false";
    case ScalarType::Int: return integer(made.a);
    case ScalarType::Long: return text("(long){}ul", static_cast<uint64_t>(made.a));
    default: break;
  }
  const float value = Scalar{made.type, made.a}.as_float();
  if (std::isnormal(value) || made.a == 0) return text("({:.8e}f)", value);
  std::string cast = pattern({.opcode = Opcode::Bitcast, .type = ScalarType::Float});
  return cast.replace(cast.find("$0"), 2, integer(made.a));
}

std::string Printer::expand(std::string_view pattern, const Instruction& instruction) {
  std::string expanded;
  for (size_t mark = pattern.find('$'); mark != std::string_view::npos; mark = pattern.find('$')) {
    expanded += pattern.substr(0, mark);
    size_t operand = 0;
    const char* const end = pattern.data() + pattern.size();
    pattern = {std::from_chars(&pattern[mark + 1], end, operand).ptr, end};
    expanded += name_of(instruction.operands.at(operand));
  }
  return expanded += pattern;
}

std::string Printer::statement(int id) {
  const Instruction& instruction = kernel_.instructions[static_cast<size_t>(id)];
  switch (instruction.opcode) {
    case Opcode::If: return expand("if ($0) {", instruction);
    case Opcode::Loop:
      // Unrolling around tiles only lengthens the compiler's work.
      return text("{2}for (int v{0} = 0; v{0} < {1}; ++v{0}) {{", id,
                  instruction.operands.empty() ? text("{}", instruction.a)
                                               : name_of(instruction.operands[0]),
                  kernel_.views.empty() ? "" : "#pragma unroll 1\n");
    case Opcode::End: return "}";
    default: break;
  }
  const std::string code = expand(pattern(instruction), instruction);
  if (instruction.has_effect()) return code + ";";
  const bool is_wide = instruction.touches_buffer() && instruction.b > 4;
  return text("{} v{} = {};", is_wide ? block_type(instruction.b) : type_name(instruction.type), id,
              code);
}

std::string Printer::body() {
  std::string code;
  size_t depth = 1;
  for (size_t id = 0; id < kernel_.instructions.size(); ++id) {
    const Opcode opcode = kernel_.instructions[id].opcode;
    if (opcode == Opcode::Constant) continue;
    if (opcode == Opcode::End) --depth;
    code.append(2 * depth, ' ').append(statement(static_cast<int>(id))).append("\n");
    if (opcode == Opcode::If || opcode == Opcode::Loop) ++depth;
  }
  return code;
}

std::string Printer::with_helpers(std::string code, std::span<const Helper> helpers) {
  for (size_t i = helpers.size(); i-- > 0;) {
    if (contains(code, text("{}(", helpers[i].name))) code = text("{}\n{}", helpers[i].code, code);
  }
  return code;
}

Source print(const Kernel& kernel, const Capabilities& device) {
  Source source{.name = kernel.name,
                .threads = kernel.threads,
                .shared_bytes = static_cast<int>(kernel.shared_bytes()),
                .views = kernel.views};
  for (TensorView& view : source.views) {
    view.buffer -= std::ranges::count(kernel.buffers.begin(), kernel.buffers.begin() + view.buffer,
                                      BufferKind::Shared, &Buffer::kind);
  }
  switch (device.dialect) {
    case Dialect::SpirV: source.code = spirv::print(kernel, device); break;
    case Dialect::Glsl: source.code = print_glsl(kernel); break;
    case Dialect::Cuda: source.code = print_cuda(kernel); break;
    default: source.code = print_opencl(kernel, device.dialect == Dialect::OpenClWithPtx); break;
  }
  return source;
}

}  // namespace litejet::shader
