#include "shader/ptx.h"

#include <array>

#include "base/text.h"

namespace litejet::shader {
namespace {

constexpr auto kHelpers = std::to_array<Helper>({
    // A product that names its rounding is never fused with a sum.
    {"lj_multiply", R"(static inline float lj_multiply(float a, float b) {
  float r;
  asm("mul.rn.f32 %0, %1, %2;" : "=f"(r) : "f"(a), "f"(b));
  return r;
})"},
    {"lj_at_least", R"(static inline float lj_at_least(float a, float b) {
  float r;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(r) : "f"(a), "f"(b));
  return r;
})"},
    {"lj_at_most", R"(static inline float lj_at_most(float a, float b) {
  float r;
  asm("min.NaN.f32 %0, %1, %2;" : "=f"(r) : "f"(a), "f"(b));
  return r;
})"},
    {"lj_rough_exp2", R"(static inline float lj_rough_exp2(float a) {
  float r;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(a));
  return r;
})"},
    {"lj_in_group", R"(static inline void* lj_in_group(void* shared, int group) {
  asm("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(group));
  return shared;
})"},
    {"lj_low_half", R"(static inline float lj_low_half(int w) {
  float r;
  asm("{ .reg .b16 l, h; mov.b32 {l, h}, %1; cvt.f32.f16 %0, l; }" : "=f"(r) : "r"(w));
  return r;
})"},
    {"lj_high_half", R"(static inline float lj_high_half(int w) {
  float r;
  asm("{ .reg .b16 l, h; mov.b32 {l, h}, %1; cvt.f32.f16 %0, h; }" : "=f"(r) : "r"(w));
  return r;
})"},
    {"lj_pack_halves", R"(static inline int lj_pack_halves(float a, float b) {
  int r;
  asm("{ .reg .b16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
      : "=r"(r) : "f"(a), "f"(b));
  return r;
})"},
    {"lj_half_fma", R"(static inline int lj_half_fma(int a, int b, int c) {
  int r;
  asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
})"},
    {"lj_dot_signed", R"(static inline int lj_dot_signed(int a, int b, int c) {
  int r;
  asm("dp4a.s32.s32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
})"},
    {"lj_dot_unsigned", R"(static inline int lj_dot_unsigned(int a, int b, int c) {
  int r;
  asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c));
  return r;
})"},
    {"lj_pick_bytes", R"(static inline int lj_pick_bytes(int a, int b, int which) {
  int r;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(which));
  return r;
})"},
    {"lj_masked_xor", R"(static inline int lj_masked_xor(int a, int mask, int turned) {
  int r;
  asm("lop3.b32 %0, %1, %2, %3, 0x6A;" : "=r"(r) : "r"(a), "r"(mask), "r"(turned));
  return r;
})"},
    {"lj_shuffle", R"(static inline int lj_shuffle(int a, int mask) {
  int r;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=r"(r) : "r"(a), "r"(mask));
  return r;
})"},
});

std::optional<std::string> float_pattern(ScalarOp op) {
  switch (op) {
    case ScalarOp::Mul: return "lj_multiply($0, $1)";
    case ScalarOp::AtLeast: return "lj_at_least($0, $1)";
    case ScalarOp::AtMost: return "lj_at_most($0, $1)";
    case ScalarOp::Fma: return "fma($0, $1, $2)";
    default: return std::nullopt;
  }
}

std::string matrix_pattern(MatrixType type) {
  const bool is_half = type == MatrixType::Half;
  const std::string shape = is_half ? "m16n8k16.row.col.f32.f16.f16.f32"
                                    : text("m16n8k32.row.col.s32.{}8.s8.s32",
                                           type == MatrixType::SignedBytes ? 's' : 'u');
  return text(
      R"(asm volatile("mma.sync.aligned.{0} {{%0, %1, %2, %3}}, {{%4, %5, %6, %7}}, {{%8, %9}}, )"
      R"({{%0, %1, %2, %3}};" : "+{1}"($0), "+{1}"($1), "+{1}"($2), "+{1}"($3) : )"
      R"("r"($4), "r"($5), "r"($6), "r"($7), "r"($8), "r"($9)))",
      shape, is_half ? 'f' : 'r');
}

}  // namespace

std::span<const Helper> ptx_helpers() { return kHelpers; }

std::optional<std::string> ptx_pattern(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Apply:
      if (instruction.type != ScalarType::Float) return std::nullopt;
      return float_pattern(static_cast<ScalarOp>(instruction.a));
    case Opcode::ByteDot:
      return text("lj_dot_{}($0, $1, $2)", instruction.a != 0 ? "signed" : "unsigned");
    case Opcode::RoughExp2: return "lj_rough_exp2($0)";
    case Opcode::MaskedXor: return text("lj_masked_xor($0, {}, {})", instruction.a, instruction.b);
    case Opcode::PickBytes: return text("lj_pick_bytes($0, $1, {})", instruction.a);
    case Opcode::Shuffle: return text("lj_shuffle($0, {})", instruction.a);
    case Opcode::MatrixFma: return matrix_pattern(static_cast<MatrixType>(instruction.a));
    default: return std::nullopt;
  }
}

}  // namespace litejet::shader
