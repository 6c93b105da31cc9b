// GLSL ES 3.10. It has no pointers or narrow stores, so both are built from words.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "shader/printer.h"
#include "shader/target.h"

namespace litejet::shader {
namespace {

constexpr auto kGlslHelpers = std::to_array<Helper>({
    // Each gives its operand. Launches are one group deep, which the compiler cannot know.
    {"lj_left", R"(float lj_left(float x) {
  return uintBitsToFloat(floatBitsToUint(x) ^ gl_WorkGroupID.z);
})"},
    {"lj_right", R"(float lj_right(float x) {
  return uintBitsToFloat(floatBitsToUint(x) ^ (gl_WorkGroupID.z >> 1));
})"},
    {"lj_half_fma", R"(int lj_half_fma(int a, int b, int c) {
  mediump vec2 x = unpackHalf2x16(uint(a)), y = unpackHalf2x16(uint(b)), z = unpackHalf2x16(uint(c));
  mediump vec2 sum = x * y + z;
  return int(packHalf2x16(sum));
})"},
    {"lj_int_div", R"(int lj_int_div(int a, int b) {
  int q = int(uint(abs(a)) / uint(abs(b)));
  return (a ^ b) < 0 ? -q : q;
})"},
    // Not imulExtended: Mesa folds constant factors of its operands together in 32 bits.
    // `b` is zero or at least 2^30 in size, so never the 1 or ~0 that llvmpipe gets wrong.
    {"lj_mul_high_rounded", R"(int lj_mul_high_rounded(int a, int b) {
  uint high, low;
  umulExtended(uint(a), uint(b), high, low);
  return (int(high) - ((a >> 31) & b) - ((b >> 31) & a)) * 2 + int(((low >> 30) + 1u) >> 1);
})"},
});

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
        kernel().threads, with_helpers(code, kGlslHelpers));
  }

 private:
  bool is_read_only(int64_t id) const {
    return buffer(id).kind == BufferKind::Input || buffer(id).kind == BufferKind::Constants;
  }

  int64_t element_bytes(int64_t id) const {
    return std::max<int64_t>(element_bytes_[static_cast<size_t>(id)], 4);
  }

  std::string block_type(int64_t bytes) const override {
    return bytes <= 4 ? "int" : text("ivec{}", bytes / 4);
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

  std::string pattern(const Instruction& instruction) override {
    switch (instruction.opcode) {
      case Opcode::Thread: return "int(gl_LocalInvocationID.x)";
      case Opcode::Group: return "group";
      case Opcode::Convert: return text("{}($0)", type_name(instruction.type));
      case Opcode::Bitcast:
        return instruction.type == ScalarType::Float ? "intBitsToFloat($0)" : "floatBitsToInt($0)";
      case Opcode::Quotient: return text("int(uint($0) / {}u)", instruction.a);
      case Opcode::UnpackHalf: return text("unpackHalf2x16(uint($0))[{}]", instruction.a);
      case Opcode::PackHalves: return "int(packHalf2x16(vec2($0, $1)))";
      case Opcode::Load:
      case Opcode::LoadShared: return load(instruction);
      case Opcode::Store: return store(instruction);
      case Opcode::Atomic:
        return text("atomic{}({}, $1)", atomic_name(instruction), word_at(instruction.a, "$0"));
      case Opcode::Barrier:
        return instruction.a != 0 ? "groupMemoryBarrier(); barrier()"
                                  : "memoryBarrierShared(); barrier()";
      default: return Printer::pattern(instruction);
    }
  }

  std::vector<int64_t> element_bytes_;
};

}  // namespace

std::string print_glsl(const Kernel& kernel) { return GlslPrinter(kernel).program(); }

}  // namespace litejet::shader
