#include "shader/hoisting.h"

#include <algorithm>
#include <numeric>

#include "base/integers.h"

namespace litejet::shader {
namespace {

/// Of each instruction, whether it is such a load. Those in inner blocks are not.
std::vector<bool> find_invariant_loads(const Kernel& kernel, int loop, int64_t most_words) {
  std::vector<bool> is_invariant(kernel.instructions.size());
  std::vector<bool> is_chosen(kernel.instructions.size());
  std::fill_n(is_invariant.begin(), loop, true);
  for (int id = loop + 1, depth = 1; depth > 0; ++id) {
    const Instruction& step = kernel.instructions[id];
    if (step.opcode == Opcode::If || step.opcode == Opcode::Loop) ++depth;
    if (step.opcode == Opcode::End) --depth;
    const bool is_load = step.opcode == Opcode::Load;
    is_invariant[id] =
        step.is_pure() && depth == 1 &&
        (!is_load || kernel.buffers[static_cast<size_t>(step.a)].kind == BufferKind::Constants) &&
        std::ranges::all_of(step.operands, [&](int operand) { return is_invariant[operand]; });
    if (is_load && is_invariant[id]) is_chosen[id] = (most_words -= ceil_div(step.b, 4)) >= 0;
  }
  return is_chosen;
}

}  // namespace

void hoist_constant_loads(Kernel& kernel, int loop, int64_t most_words) {
  std::vector<bool> is_moved = find_invariant_loads(kernel, loop, most_words);
  std::vector<Instruction>& instructions = kernel.instructions;
  for (auto id = static_cast<int>(instructions.size()) - 1; id > loop; --id) {
    if (!is_moved[id]) continue;
    for (const int operand : instructions[id].operands) is_moved[operand] = true;
  }

  std::vector<int> order(instructions.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin() + loop, order.end(), [&](int id) { return is_moved[id]; });
  std::vector<int> positions(order.size());
  std::vector<Instruction> reordered;
  for (const int id : order) {
    positions[id] = static_cast<int>(reordered.size());
    for (int& operand : reordered.emplace_back(std::move(instructions[id])).operands)
      operand = positions[operand];
  }
  instructions = std::move(reordered);
}

}  // namespace litejet::shader
