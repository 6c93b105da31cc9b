#include "plan/bundles.h"

#include <algorithm>
#include <map>

#include "shader/join.h"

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

/// Each tensor that a kernel touches, and whether it writes it.
std::vector<std::pair<graph::NodeId, bool>> accesses_of(const kernels::BuiltKernel& built) {
  std::vector<std::pair<graph::NodeId, bool>> accesses;
  auto argument = built.arguments.begin();
  for (const shader::Buffer& buffer : built.kernel.buffers) {
    if (buffer.kind == shader::BufferKind::Shared) continue;
    if (const auto* tensor = std::get_if<graph::NodeId>(&*argument++))
      accesses.emplace_back(*tensor, buffer.kind == shader::BufferKind::Output);
  }
  return accesses;
}

/// Idle threads would miss a barrier. Many of them would also crowd a kernel of many work groups.
int most_threads_for(const shader::Kernel& kernel) {
  constexpr int64_t kFewGroups = 8;
  const bool has_barrier = std::ranges::count(kernel.instructions, shader::Opcode::Barrier,
                                              &shader::Instruction::opcode) > 0;
  return has_barrier || kernel.groups > kFewGroups ? kernel.threads : INT32_MAX;
}

bool has_room(const Bundle& bundle, const kernels::BuiltKernel& built, const Capabilities& device) {
  return bundle.is_open && bundle.parts.size() < kMaxParts &&
         std::max(bundle.threads, built.kernel.threads) <=
             std::min(bundle.most_threads, most_threads_for(built.kernel)) &&
         bundle.buffers + std::ssize(built.arguments) <= device.max_buffers &&
         bundle.shared_bytes + built.kernel.shared_bytes() <= device.max_shared_bytes;
}

}  // namespace

std::vector<std::vector<size_t>> find_bundles(const std::vector<kernels::BuiltKernel>& kernels,
                                              const std::vector<bool>& is_small,
                                              const Capabilities& device) {
  std::vector<Bundle> bundles;
  // For each tensor, the first bundle that may read it, and the first that may write it.
  std::map<graph::NodeId, size_t> readable;
  std::map<graph::NodeId, size_t> writable;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const auto accesses = accesses_of(kernels[i]);
    size_t place = bundles.size() - (is_small[i] ? std::min(kMaxAdvance, bundles.size()) : 0);
    for (const auto& [tensor, is_written] : accesses)
      place = std::max(place, (is_written ? writable : readable)[tensor]);
    while (place < bundles.size() && !has_room(bundles[place], kernels[i], device)) ++place;
    if (place == bundles.size()) bundles.push_back({.is_open = is_small[i]});
    bundles[place].parts.push_back(i);
    bundles[place].threads = std::max(bundles[place].threads, kernels[i].kernel.threads);
    bundles[place].most_threads =
        std::min(bundles[place].most_threads, most_threads_for(kernels[i].kernel));
    bundles[place].buffers += std::ssize(kernels[i].arguments);
    bundles[place].shared_bytes += kernels[i].kernel.shared_bytes();
    for (const auto& [tensor, is_written] : accesses) {
      writable[tensor] = std::max(writable[tensor], place + 1);
      if (is_written) readable[tensor] = place + 1;
    }
  }
  std::vector<std::vector<size_t>> groups(bundles.size());
  std::ranges::transform(bundles, groups.begin(), &Bundle::parts);
  return groups;
}

kernels::BuiltKernel join(std::vector<kernels::BuiltKernel> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  std::vector<shader::Kernel> programs;
  kernels::BuiltKernel whole;
  for (kernels::BuiltKernel& part : parts) {
    programs.push_back(std::move(part.kernel));
    whole.arguments.insert(whole.arguments.end(), part.arguments.begin(), part.arguments.end());
  }
  whole.kernel = shader::join(programs);
  return whole;
}

}  // namespace litejet
