// OpenCL C 1.2. Half arithmetic, dot products and shuffles need extensions.
#include <array>

#include "base/text.h"
#include "shader/ptx.h"

namespace litejet::shader {
namespace {

constexpr auto kOpenClHelpers = std::to_array<Helper>({
    // Not fma(), which is very slow on a device that has no such instruction.
    {"lj_multiply_add", R"(static inline float lj_multiply_add(float a, float b, float c) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + c;
})"},
    {"lj_low_half", R"(static inline float lj_low_half(int w) {
  ushort h = (ushort)w;
  return vload_half(0, (const __private half*)&h);
})"},
    {"lj_high_half", "static inline float lj_high_half(int w) { return lj_low_half(w >> 16); }"},
    {"lj_pack_halves", R"(static inline int lj_pack_halves(float a, float b) {
  ushort low, high;
  vstore_half_rte(a, 0, (__private half*)&low);
  vstore_half_rte(b, 0, (__private half*)&high);
  return (int)low | ((int)high << 16);
})"},
    {"lj_half_fma", R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
static inline int lj_half_fma(int a, int b, int c) {
  return as_int(as_half2(a) * as_half2(b) + as_half2(c));
})"},
    {"lj_dot_signed", R"(#ifdef cl_arm_integer_dot_product_int8
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
static inline int lj_dot_signed(int a, int b) { return arm_dot(as_char4(a), as_char4(b)); }
#else
static inline int lj_dot_signed(int a, int b) { return dot_4x8packed_ss_int(a, b); }
#endif)"},
    // Arm has no product of mixed signs, so x is taken as (x - 128) - (-128).
    {"lj_dot_unsigned", R"(static inline int lj_dot_unsigned(int a, int b) {
#ifdef cl_arm_integer_dot_product_int8
  return lj_dot_signed(a ^ 0x80808080, b) - lj_dot_signed(0x80808080, b);
#else
  return dot_4x8packed_us_int(a, b);
#endif
})"},
});

class OpenClPrinter final : public Printer {
 public:
  OpenClPrinter(const Kernel& kernel, bool with_ptx) : Printer(kernel), with_ptx_(with_ptx) {}

  std::string program() override {
    std::vector<std::string> parameters;
    std::string buffers;
    for (int64_t id = 0; id < std::ssize(kernel().buffers); ++id) {
      if (buffer(id).kind == BufferKind::Shared) {
        buffers += text("  __local int4 b{}[{}];\n", id, buffer(id).bytes / kWidestAccess);
        continue;
      }
      // An offset rather than a sub-buffer, which drivers track at every launch.
      parameters.push_back(text("{} int4* restrict p{}, uint o{}", space(id), id, id));
      buffers += text("  {0} int4* b{1} = p{1} + o{1};\n", space(id), id);
    }
    return with_helpers(
        text("#pragma OPENCL FP_CONTRACT OFF\n"
             "__kernel __attribute__((reqd_work_group_size({}, 1, 1)))\nvoid {}({}) {{\n{}{}}}\n",
             kernel().threads, kernel().name, join(parameters), buffers, body()),
        with_ptx_ ? ptx_helpers() : kOpenClHelpers);
  }

 private:
  const char* space(int64_t id) const {
    if (buffer(id).kind == BufferKind::Shared) return "__local";
    return buffer(id).kind == BufferKind::Output ? "__global" : "__global const";
  }

  std::string scalar_pattern(ScalarOp op, ScalarType type) override {
    // The embedded profile may have no `long`.
    if (op == ScalarOp::MulHighRounded && !with_ptx_)
      return "(int)((uint)mul_hi($0, $1) * 2 + ((((uint)$0 * $1 >> 30) + 1) >> 1))";
    return op == ScalarOp::Fma ? "lj_multiply_add($0, $1, $2)" : Printer::scalar_pattern(op, type);
  }

  std::string pattern(const Instruction& instruction) override {
    const auto element = [&] {
      return text("(({} {}*)b{})[$0]", space(instruction.a), block_type(instruction.b),
                  instruction.a);
    };
    switch (instruction.opcode) {
      case Opcode::Thread: return "get_local_id(0)";
      case Opcode::Group: return "get_group_id(0)";
      case Opcode::Bitcast: return text("as_{}($0)", type_name(instruction.type));
      case Opcode::Load:
      case Opcode::LoadShared: return element();
      case Opcode::Store:
        return text("{} = ({})({})", element(), block_type(instruction.b),
                    stored_words(instruction));
      case Opcode::Atomic:
        return text("atomic_{}(({} int*)b{} + $0, $1)", lower_case(atomic_name(instruction)),
                    space(instruction.a), instruction.a);
      case Opcode::Barrier:
        return text("barrier(CLK_LOCAL_MEM_FENCE{})",
                    instruction.a != 0 ? " | CLK_GLOBAL_MEM_FENCE" : "");
      default: break;
    }
    if (auto intrinsic = ptx_pattern(instruction); intrinsic && with_ptx_) return *intrinsic;
    if (instruction.opcode == Opcode::ByteDot)
      return text("lj_dot_{}($0, $1) + $2", instruction.a != 0 ? "signed" : "unsigned");
    if (instruction.opcode == Opcode::Shuffle)
      return text("intel_sub_group_shuffle_xor($0, {}u)", instruction.a);
    return Printer::pattern(instruction);
  }

  bool with_ptx_;
};

}  // namespace

std::string print_opencl(const Kernel& kernel, bool with_ptx) {
  return OpenClPrinter(kernel, with_ptx).program();
}

}  // namespace litejet::shader
