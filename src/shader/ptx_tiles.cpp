#include "shader/ptx_tiles.h"

#include <bit>

#include "base/text.h"
#include "shader/tiles.h"

namespace litejet::shader {
namespace {

/// A descriptor holds a tile's place, the steps from panel to panel and over eight lines, all in
/// units of 16 bytes, and how its lines are swizzled.
constexpr std::string_view kPreamble = R"(struct __align__(64) LjView { long opaque[16]; };
static inline unsigned lj_shared(const int4* buffer, int place) {
  return (unsigned)__cvta_generic_to_shared(buffer) + place * 16;
}
static inline long lj_tile(const int4* buffer, int place, int line_bytes, int panel_lines) {
  unsigned low = (lj_shared(buffer, 0) >> 4 & 0x3FFF) + place + (panel_lines * line_bytes << 12);
  unsigned high = line_bytes / 2 | (line_bytes == 128 ? 1u : 2u) << 30;
  return (long)high << 32 | low;
}
)";

/// `pattern` for each number from `first` up to `end`.
std::string listed(std::string_view pattern, size_t first, size_t end) {
  std::vector<std::string> items;
  for (size_t i = first; i < end; ++i)
    items.push_back(format_arguments(pattern, fmt::make_format_args(i)));
  return join(items);
}

std::string statement(std::string_view code, std::string_view changed, std::string_view read) {
  return text(R"(asm volatile("{}" : {} : {} : "memory"))", code, changed, read);
}

/// The operands from `first` on, as registers that the statement changes.
std::string changed_variables(const Instruction& instruction, size_t first, const Kernel& kernel) {
  std::vector<std::string> items;
  for (size_t i = first; i < instruction.operands.size(); ++i) {
    const ScalarType type = kernel.instructions[static_cast<size_t>(instruction.operands[i])].type;
    items.push_back(text(R"("+{}"(${}))", type == ScalarType::Float ? 'f' : 'r', i));
  }
  return join(items);
}

std::string place(const Instruction& instruction, int operand) {
  return text(R"("r"(lj_shared(b{}, ${})))", instruction.a, operand);
}

std::string copy_pattern(const Instruction& copy, const TensorView& view) {
  const auto end = static_cast<size_t>(2 + view.rank);
  const std::string code = text(
      "cp.async.bulk.tensor.{}d.shared::cluster.global{}.mbarrier::complete_tx::bytes "
      "[%0], [%{}, {{{}}}], [%1]{};",
      view.rank, view.is_windowed() ? ".im2col" : "", copy.operands.size(), listed("%{}", 2, end),
      view.is_windowed() ? ", {%6, %7}" : "");
  return statement(code, "",
                   text(R"({}, {}, {}, {}"l"(&t{}))", place(copy, 0), place(copy, 1),
                        listed(R"("r"(${}))", 2, end),
                        view.is_windowed() ? R"("h"((short)$6), "h"((short)$7), )" : "", copy.b));
}

std::string product_pattern(const Instruction& fma, const Kernel& kernel) {
  const auto product = std::bit_cast<TileProduct>(fma.b);
  const size_t left = product.left_operands();
  const size_t sums = fma.operands.size() - left - 2;
  const bool is_half = product.type == MatrixType::Half;
  const std::string shape =
      is_half ? "k16.f32.f16.f16"
              : text("k32.s32.{}8.s8", product.type == MatrixType::SignedBytes ? 's' : 'u');
  // Halves take a sign for each operand, and whether each that is a tile is transposed.
  const std::string settings =
      is_half ? text(", 1, 1, {}{:d}", left == 1 ? "0, " : "", product.is_transposed) : "";
  const std::string lefts = listed("%{}", sums, sums + left);
  const std::string code = text(
      "{{ .reg .pred keeps; setp.ne.b32 keeps, %{}, 0; "
      "wgmma.mma_async.sync.aligned.m64n{}{} {{{}}}, {}, %{}, keeps{}; }}",
      sums + left + 1, 2 * sums, shape, listed("%{}", 0, sums),
      left == 1 ? lefts : text("{{{}}}", lefts), sums + left, settings);
  const std::string read_left = left == 1 ? text(R"("l"(lj_tile(b{}, $0, {}, 0)))",
                                                 product.left_buffer, product.left_line_bytes)
                                          : listed(R"("r"(${}))", 0, left);
  return statement(code, changed_variables(fma, left + 2, kernel),
                   text(R"({}, "l"(lj_tile(b{}, ${}, {}, {})), "r"((int)${}))", read_left,
                        product.right_buffer, left, product.right_line_bytes,
                        product.is_transposed ? product.panel_lines : 0, left + 1));
}

}  // namespace

TileDeclarations declare_views(const std::vector<TensorView>& views) {
  TileDeclarations declared{.preamble = std::string(views.empty() ? "" : kPreamble)};
  for (size_t i = 0; i < views.size(); ++i) {
    const TensorView& view = views[i];
    // Programs are told apart by their text, and each keeps its views.
    declared.preamble += text("// t{}: {} of {} in b{} from {} by {}, {} x {}", i, join(view.sizes),
                              view.element_bytes, view.buffer, view.first_byte,
                              join(view.byte_strides), view.lines, view.line_bytes);
    for (const auto& [first, last, step] : view.sweeps)
      declared.preamble += text(", {}:{}:{}", first, last, step);
    declared.preamble += "\n";
    declared.parameters.push_back(text("const __grid_constant__ LjView t{}", i));
    declared.opening += text("  if (threadIdx.x == 0) {};\n",
                             statement("prefetch.tensormap [%0];", "", text(R"("l"(&t{}))", i)));
  }
  return declared;
}

std::optional<std::string> tile_pattern(const Instruction& instruction, const Kernel& kernel) {
  const int64_t a = instruction.a;
  const int64_t b = instruction.b;
  switch (instruction.opcode) {
    // The shuffle tells the compiler that a whole subgroup has the same.
    case Opcode::Squad: return text("__shfl_sync(~0u, threadIdx.x / {}, 0)", kSquadThreads);
    case Opcode::StartSignal:
      return statement("mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster;",
                       "", place(instruction, 0) + R"(, "r"($1))");
    case Opcode::Signal:
      return statement(b == 0 ? "mbarrier.arrive.shared.b64 _, [%0];"
                              : text("mbarrier.arrive.expect_tx.shared.b64 _, [%0], {};", b),
                       "", place(instruction, 0));
    case Opcode::AwaitSignal:
      return statement(
          "{ .reg .pred ended; again: mbarrier.try_wait.parity.shared.b64 ended, [%0], %1; "
          "@!ended bra again; }",
          "", place(instruction, 0) + R"(, "r"($1))");
    case Opcode::CopyTile:
      return copy_pattern(instruction, kernel.views.at(static_cast<size_t>(b)));
    case Opcode::TileFma: return product_pattern(instruction, kernel);
    // Naming the variables keeps the compiler from moving their uses past these.
    case Opcode::BeginTileFmas:
      return statement("wgmma.fence.sync.aligned;", changed_variables(instruction, 0, kernel), "");
    case Opcode::AwaitTileFmas:
      return statement(text("wgmma.wait_group.sync.aligned {};", a),
                       changed_variables(instruction, 0, kernel), "");
    case Opcode::CommitTileFmas: return statement("wgmma.commit_group.sync.aligned;", "", "");
    case Opcode::SetRegisters:
      return statement(text("setmaxnreg.{}.sync.aligned.u32 {};", b != 0 ? "inc" : "dec", a), "",
                       "");
    default: return std::nullopt;
  }
}

}  // namespace litejet::shader
