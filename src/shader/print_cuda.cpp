// CUDA C++ for NVRTC. It includes no header, so none has to be found at run time.
#include <algorithm>

#include "base/text.h"
#include "shader/print.h"
#include "shader/ptx.h"
#include "shader/ptx_tiles.h"
#include "shader/tiles.h"

namespace litejet::shader {
namespace {

std::string prefetching() {
  std::string code =
      "#if __CUDA_ARCH__ >= 900\n  unsigned page = threadIdx.x * gridDim.x + blockIdx.x;\n";
  for (size_t i = 0; i < kPrefetches; ++i) {
    code += text(
        R"(  if (page < p{0} % {1}) asm volatile("cp.async.bulk.prefetch.L2.global [%0], {1};")"
        R"( :: "l"((p{0} / {1} + page) * {1}));)"
        "\n",
        i, kPrefetchedPage);
  }
  return code + "#endif\n";
}

class CudaPrinter final : public Printer {
 public:
  using Printer::Printer;

  std::string program() override {
    std::vector<std::string> parameters;
    std::string shared = text("  extern __shared__ __align__({}) int4 shared[];\n", kTileAlignment);
    int64_t shared_blocks = 0;
    for (int64_t id = 0; id < std::ssize(kernel().buffers); ++id) {
      switch (buffer(id).kind) {
        case BufferKind::Constants:
          parameters.push_back(text("const int* __restrict__ b{}", id));
          break;
        // Not restrict: that allows loads through a cache that an overlapping kernel leaves stale.
        case BufferKind::Input: parameters.push_back(text("const int* b{}", id)); break;
        case BufferKind::Output: parameters.push_back(text("int* b{}", id)); break;
        case BufferKind::Shared:
          shared += text("  int4* b{} = shared + {};\n", id, shared_blocks);
          shared_blocks += buffer(id).bytes / kWidestAccess;
          break;
      }
    }
    for (size_t i = 0; i < kPrefetches; ++i) parameters.push_back(text("unsigned long p{}", i));
    const TileDeclarations tiles = declare_views(kernel().views);
    std::ranges::copy(tiles.parameters, std::back_inserter(parameters));
    return with_helpers(
        text("{}extern \"C\" __global__ void {}__launch_bounds__({}{}) {}({}) {{\n{}{}}}\n",
             tiles.preamble,
             kernel().is_cluster ? text("__cluster_dims__({}, 1, 1) ", kernel().groups) : "",
             kernel().threads, kernel().residents > 0 ? text(", {}", kernel().residents) : "",
             kernel().name, join(parameters), shared + tiles.opening + prefetching(), body()),
        ptx_helpers());
  }

 private:
  std::string store(const Instruction& access, const std::string& buffer) const {
    if (access.b <= 4) return text("(({}*){})[$0] = $1", block_type(access.b), buffer);
    return text("(({0}*){1})[$0] = {0}{{{2}}}", block_type(access.b), buffer, stored_words(access));
  }

  bool is_before_wait(const Instruction& load) const {
    const std::span rest(&load, kernel().instructions.data() + kernel().instructions.size());
    const auto next = std::ranges::find_if(rest, &Instruction::has_effect);
    return next != rest.end() && next->opcode == Opcode::AwaitKernels;
  }

  std::string pattern(const Instruction& instruction) override {
    const int64_t a = instruction.a;
    const int64_t b = instruction.b;
    switch (instruction.opcode) {
      case Opcode::Thread: return "threadIdx.x";
      case Opcode::Group: return "blockIdx.x";
      case Opcode::Bitcast:
        return instruction.type == ScalarType::Float ? "__int_as_float($0)" : "__float_as_int($0)";
      // The assembler moves a load that it knows to be read-only past the wait for other kernels.
      case Opcode::Load:
        if (is_before_wait(instruction))
          return text("__ldca((const {}*)b{} + $0)", block_type(b), a);
        [[fallthrough]];
      case Opcode::LoadShared: return text("((const {}*)b{})[$0]", block_type(b), a);
      case Opcode::Store: return store(instruction, text("b{}", a));
      case Opcode::Atomic: return text("atomic{}((int*)b{} + $0, $1)", atomic_name(instruction), a);
      case Opcode::Broadcast:
        return text("for (int g = 0; g < {}; ++g) {}", kernel().groups,
                    store(instruction, text("lj_in_group(b{}, g)", a)));
      case Opcode::CopyAsync:
        return text(R"(asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" :: )"
                    R"("r"((unsigned)__cvta_generic_to_shared(b{} + $0)), )"
                    R"("l"((const int4*)b{} + $1), "r"($2 ? 16 : 0) : "memory"))",
                    a, b);
      case Opcode::CommitCopies: return R"(asm volatile("cp.async.commit_group;" ::: "memory"))";
      case Opcode::AwaitCopies:
        return text(R"(asm volatile("cp.async.wait_group {};" ::: "memory"))", a);
      // From sm_90, a kernel starts while the one before it still runs. It lets the next start only
      // once it has waited itself, or idle kernels would pile up and crowd out the working one.
      case Opcode::AwaitKernels:
        return "\n#if __CUDA_ARCH__ >= 900\n"
               R"(  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");)"
               "\n#endif\n";
      case Opcode::Barrier:
        if (static_cast<Reach>(a) != Reach::Cluster) return "__syncthreads()";
        return R"(asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"))";
      default: break;
    }
    if (auto of_tiles = tile_pattern(instruction, kernel())) return *of_tiles;
    if (auto intrinsic = ptx_pattern(instruction)) return *intrinsic;
    return Printer::pattern(instruction);
  }
};

}  // namespace

std::string print_cuda(const Kernel& kernel) { return CudaPrinter(kernel).program(); }

}  // namespace litejet::shader
