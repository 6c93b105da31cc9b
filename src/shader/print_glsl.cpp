// GLSL ES 3.10. It has no pointers, narrow stores or 64-bit integers, so each is built from words.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "shader/glsl_helpers.h"
#include "shader/target.h"

namespace litejet::shader {
namespace {

class GlslPrinter final : public Printer {
 public:
  explicit GlslPrinter(const Kernel& kernel)
      : Printer(kernel), element_bytes_(kernel.buffers.size()) {
    // A buffer has one element type. Part of an element can be read, but not safely written.
    for (const Instruction& access : kernel.instructions) {
      if (!access.touches_buffer()) continue;
      int64_t& element = element_bytes_[static_cast<size_t>(access.a)];
      const int64_t bytes = access.opcode == Opcode::Atomic ? 4 : std::max<int64_t>(access.b, 4);
      const bool widest = is_read_only(access.a) || element == 0;
      element = widest ? std::max(element, bytes) : std::min(element, bytes);
    }
  }

  std::string program() override {
    std::string code;
    int binding = 0;
    for (int64_t id = 0; id < std::ssize(kernel().buffers); ++id) {
      const std::string type = block_type(element_bytes(id));
      if (buffer(id).kind == BufferKind::Shared) {
        code += text("shared {} b{}[{}];\n", type, id, buffer(id).bytes / element_bytes(id));
      } else {
        code += text("layout(std430, binding = {0}) restrict {1}buffer B{2} {{ {3} b{2}[]; }};\n",
                     binding++, is_read_only(id) ? "readonly " : "", id, type);
      }
    }
    const bool folded = kernel().groups > kMaxGroupsPerAxis;
    code += text("void main() {{\n  int group = int(gl_WorkGroupID.x{});\n",
                 folded ? text(" + gl_WorkGroupID.y * {}u", kMaxGroupsPerAxis) : "");
    code += folded ? text("  if (group < {}) {{\n{}  }}\n", kernel().groups, body()) : body();
    return text(
        "#version 310 es\nprecision highp float;\nprecision highp int;\n"
        "layout(local_size_x = {}) in;\n{}}}\n",
        kernel().threads, with_helpers(code, glsl_helpers()));
  }

 private:
  bool is_read_only(int64_t id) const {
    return buffer(id).kind == BufferKind::Input || buffer(id).kind == BufferKind::Constants;
  }

  int64_t element_bytes(int64_t id) const {
    return std::max<int64_t>(element_bytes_[static_cast<size_t>(id)], 4);
  }

  std::string type_name(ScalarType type) const override {
    return type == ScalarType::Long ? "ivec2" : Printer::type_name(type);
  }

  std::string block_type(int64_t bytes) const override {
    return bytes <= 4 ? "int" : text("ivec{}", bytes / 4);
  }

  std::string long_literal(int64_t value) const override {
    return text("ivec2(0x{:x}u, 0x{:x}u)", static_cast<uint32_t>(value),
                static_cast<uint32_t>(value >> 32));
  }

  /// The word of buffer `id` at the position that `index` computes.
  std::string word_at(int64_t id, const std::string& index) const {
    const int64_t words = element_bytes(id) / 4;
    if (words == 1) return text("b{}[{}]", id, index);
    return text("b{0}[({1}) >> {2}][({1}) & {3}]", id, index, words / 2, words - 1);
  }

  /// The word that holds a narrow element, and the element's first bit in it.
  std::array<std::string, 2> narrow_place(const Instruction& access) const {
    return {word_at(access.a, access.b == 1 ? "$0 >> 2" : "$0 >> 1"),
            access.b == 1 ? "(($0 & 3) * 8)" : "(($0 & 1) * 16)"};
  }

  std::string load(const Instruction& access) const {
    if (access.b == element_bytes(access.a)) return text("b{}[$0]", access.a);
    if (access.b < 4) {
      const auto [word, first_bit] = narrow_place(access);
      return text("({} >> {}) & {}", word, first_bit, (1 << (8 * access.b)) - 1);
    }
    std::vector<std::string> words;
    for (int64_t word = 0; word < access.b / 4; ++word) {
      words.push_back(word_at(access.a, text("$0 * {} + {}", access.b / 4, word)));
    }
    return text("{}({})", block_type(access.b), join(words));
  }

  std::string store(const Instruction& access) const {
    if (access.b < 4) {
      // Other threads may own the rest of the word.
      const auto [word, first_bit] = narrow_place(access);
      return text("atomicAnd({0}, ~({2} << {1})); atomicOr({0}, ($1 & {2}) << {1})", word,
                  first_bit, (1 << (8 * access.b)) - 1);
    }
    const int64_t element = element_bytes(access.a);
    std::vector<std::string> statements;
    for (int64_t part = 0; part < access.b / element; ++part) {
      std::vector<std::string> words;
      for (int64_t word = 0; word < element / 4; ++word) {
        words.push_back(text("${}", 1 + part * element / 4 + word));
      }
      statements.push_back(text("b{}[$0 * {} + {}] = {}({})", access.a, access.b / element, part,
                                block_type(element), join(words)));
    }
    return join(statements, "; ");
  }

  static std::string long_pattern(ScalarOp op) {
    switch (op) {
      case ScalarOp::Add: return "lj_long_add($0, $1)";
      case ScalarOp::Sub: return "lj_long_add($0, lj_long_neg($1))";
      case ScalarOp::Mul: return "lj_long_mul($0, $1)";
      case ScalarOp::Div: return "lj_long_div($0, $1)";
      case ScalarOp::Min: return "lj_long_less($0, $1) ? $0 : $1";
      case ScalarOp::Max: return "lj_long_less($0, $1) ? $1 : $0";
      case ScalarOp::Neg: return "lj_long_neg($0)";
      case ScalarOp::Abs: return "lj_long_abs($0)";
      case ScalarOp::Less: return "lj_long_less($0, $1)";
      case ScalarOp::LessEqual: return "!lj_long_less($1, $0)";
      case ScalarOp::ShiftLeft: return "lj_long_left($0, $1.x)";
      case ScalarOp::ShiftRight: return "lj_long_right($0, $1.x)";
      default: return {};
    }
  }

  /// GLSL lets a driver treat floats as real numbers: regroup sums, drop x - x, fold 0 * x. It can
  /// do so only with operands whose origin it sees.
  static std::string float_pattern(ScalarOp op) {
    switch (op) {
      case ScalarOp::Add: return "lj_left($0) + lj_right($1)";
      case ScalarOp::Sub: return "lj_left($0) - lj_right($1)";
      case ScalarOp::Mul: return "lj_left($0) * lj_right($1)";
      case ScalarOp::Min: return "min(lj_left($0), lj_right($1))";
      case ScalarOp::Max: return "max(lj_left($0), lj_right($1))";
      case ScalarOp::Reciprocal: return "1.0 / lj_left($0)";
      case ScalarOp::Rsqrt: return "inversesqrt(lj_left($0))";
      case ScalarOp::RoundEven: return "roundEven($0)";
      default: return {};
    }
  }

  std::string scalar_pattern(ScalarOp op, ScalarType type) override {
    if (type == ScalarType::Long && !long_pattern(op).empty()) return long_pattern(op);
    if (type == ScalarType::Float && !float_pattern(op).empty()) return float_pattern(op);
    switch (op) {
      case ScalarOp::Div: return "lj_int_div($0, $1)";
      case ScalarOp::Abs: return "abs($0)";
      case ScalarOp::MulHighRounded: return "lj_mul_high_rounded($0, $1)";
      default: return Printer::scalar_pattern(op, type);
    }
  }

  /// Its signed integers wrap.
  std::string wrapping_pattern(ScalarOp op, ScalarType type) override {
    return scalar_pattern(op, type);
  }

  std::string conversion(ScalarType from, ScalarType to) const {
    const bool with_float = from == ScalarType::Float || to == ScalarType::Float;
    if (from == ScalarType::Long) return with_float ? "lj_long_to_float($0)" : "$0.x";
    if (to == ScalarType::Long) return with_float ? "lj_float_to_long($0)" : "ivec2($0, $0 >> 31)";
    return text("{}($0)", type_name(to));
  }

  std::string pattern(const Instruction& instruction) override {
    switch (instruction.opcode) {
      case Opcode::Thread: return "int(gl_LocalInvocationID.x)";
      case Opcode::Group: return "group";
      case Opcode::Convert: return conversion(operand_type(instruction), instruction.type);
      case Opcode::Bitcast:
        return instruction.type == ScalarType::Float ? "intBitsToFloat($0)" : "floatBitsToInt($0)";
      case Opcode::Quotient: return text("int(uint($0) / {}u)", instruction.a);
      case Opcode::UnpackHalf: return text("unpackHalf2x16(uint($0))[{}]", instruction.a);
      case Opcode::JoinLong: return "ivec2($0, $1)";
      case Opcode::HighWord: return "$0.y";
      case Opcode::Load:
      case Opcode::LoadShared: return load(instruction);
      case Opcode::Store: return store(instruction);
      case Opcode::Atomic:
        return text("atomic{}({}, $1)", atomic_name(instruction), word_at(instruction.a, "$0"));
      case Opcode::Barrier: return instruction.a != 0 ? "groupMemoryBarrier(); barrier()" : "memoryBarrierShared(); barrier()";
      default: return Printer::pattern(instruction);
    }
  }

  std::vector<int64_t> element_bytes_;
};

}  // namespace

std::string print_glsl(const Kernel& kernel) { return GlslPrinter(kernel).program(); }

}  // namespace litejet::shader
