#include "plan/bundles.h"

#include <algorithm>
#include <map>

#include "shader/side_by_side.h"

namespace litejet {
namespace {

constexpr size_t kMaxParts = 4;
/// A kernel that moves further ahead than this would keep its result in memory for long.
constexpr size_t kMaxAdvance = 4;

struct Bundle {
  std::vector<size_t> parts;
  bool is_open = false;
  int threads = 0;
  int most_threads = INT32_MAX;
  int64_t buffers = 0;
  int64_t shared_bytes = 0;
};

/// Idle threads would miss a barrier, and matrix units need whole subgroups. Many of them would
/// also crowd a kernel of many work groups.
int most_threads_for(const shader::Kernel& kernel) {
  constexpr int64_t kFewGroups = 8;
  const bool has_matrices = std::ranges::count(kernel.instructions, shader::Opcode::MatrixFma,
                                               &shader::Instruction::opcode) > 0;
  return kernel.has_barrier() || has_matrices || kernel.groups > kFewGroups ? kernel.threads
                                                                            : INT32_MAX;
}

bool has_room(const Bundle& bundle, const kernels::BuiltKernel& built, const Capabilities& device) {
  return bundle.is_open && bundle.parts.size() < kMaxParts &&
         std::max(bundle.threads, built.kernel.threads) <=
             std::min(bundle.most_threads, most_threads_for(built.kernel)) &&
         bundle.buffers + std::ssize(built.arguments) <= device.max_buffers &&
         bundle.shared_bytes + built.kernel.shared_bytes() <= device.max_shared_bytes;
}

std::vector<Bundle> find_bundles(std::span<const SelectedKernel> kernels,
                                 const Capabilities& device) {
  std::vector<Bundle> bundles;
  // For each tensor, the first bundle that may read it, and the first that may write it.
  std::map<graph::NodeId, size_t> readable;
  std::map<graph::NodeId, size_t> writable;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const kernels::BuiltKernel& built = kernels[i].built;
    const bool is_small = kernels[i].may_share_dispatch;
    const auto accesses = accesses_of(built);
    size_t place = bundles.size() - (is_small ? std::min(kMaxAdvance, bundles.size()) : 0);
    for (const auto& [tensor, is_written] : accesses)
      place = std::max(place, (is_written ? writable : readable)[tensor]);
    while (place < bundles.size() && !has_room(bundles[place], built, device)) ++place;
    if (place == bundles.size()) bundles.push_back({.is_open = is_small});
    bundles[place].parts.push_back(i);
    bundles[place].threads = std::max(bundles[place].threads, built.kernel.threads);
    bundles[place].most_threads =
        std::min(bundles[place].most_threads, most_threads_for(built.kernel));
    bundles[place].buffers += std::ssize(built.arguments);
    bundles[place].shared_bytes += built.kernel.shared_bytes();
    for (const auto& [tensor, is_written] : accesses) {
      writable[tensor] = std::max(writable[tensor], place + 1);
      if (is_written) readable[tensor] = place + 1;
    }
  }
  return bundles;
}

}  // namespace

std::vector<SelectedKernel> bundle(std::span<SelectedKernel> kernels, const Capabilities& device) {
  std::vector<SelectedKernel> bundled;
  for (const Bundle& found : find_bundles(kernels, device)) {
    SelectedKernel& whole = bundled.emplace_back();
    std::vector<shader::Kernel> programs;
    for (const size_t part : found.parts) {
      programs.push_back(std::move(kernels[part].built.kernel));
      std::ranges::move(kernels[part].built.arguments, std::back_inserter(whole.built.arguments));
      whole.estimated_cycles += kernels[part].estimated_cycles;
      add_step(whole.step, kernels[part].step, ", beside ");
    }
    whole.built.kernel =
        programs.size() == 1 ? std::move(programs[0]) : shader::side_by_side(programs);
  }
  return bundled;
}

}  // namespace litejet
