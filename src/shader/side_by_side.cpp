#include "shader/side_by_side.h"

#include <algorithm>

namespace litejet::shader {
namespace {

void append_part(Kernel& kernel, const Kernel& part, int group) {
  const int64_t first_buffer = std::ssize(kernel.buffers);
  std::vector<int> moved;
  for (Instruction instruction : part.instructions) {
    for (int& operand : instruction.operands) operand = moved[static_cast<size_t>(operand)];
    const bool copies = instruction.opcode == Opcode::CopyAsync;
    if (copies || instruction.touches_buffer()) instruction.a += first_buffer;
    if (copies) instruction.b += first_buffer;
    moved.push_back(instruction.opcode == Opcode::Group ? group
                                                        : kernel.append(std::move(instruction)));
  }
  kernel.buffers.insert(kernel.buffers.end(), part.buffers.begin(), part.buffers.end());
}

}  // namespace

Kernel side_by_side(std::span<const Kernel> parts) {
  Kernel kernel{.name = parts.front().name, .groups = 0};
  for (const Kernel& part : parts) kernel.threads = std::max(kernel.threads, part.threads);
  const int thread = kernel.append({.opcode = Opcode::Thread});
  const int group = kernel.append({.opcode = Opcode::Group});
  for (const Kernel& part : parts) {
    // A whole work group takes one branch, so the barriers inside are safe.
    const int first = kernel.constant(kernel.groups);
    const int own_group = kernel.apply(ScalarOp::Sub, group, first);
    const int has_begun = kernel.apply(ScalarOp::LessEqual, first, group);
    const int goes_on = kernel.apply(ScalarOp::Less, own_group, kernel.constant(part.groups));
    int is_own = kernel.apply(ScalarOp::And, has_begun, goes_on);
    if (part.threads < kernel.threads) {
      const int is_needed = kernel.apply(ScalarOp::Less, thread, kernel.constant(part.threads));
      is_own = kernel.apply(ScalarOp::And, is_own, is_needed);
    }
    kernel.append({.opcode = Opcode::If, .operands = {is_own}});
    append_part(kernel, part, own_group);
    kernel.append({.opcode = Opcode::End});
    kernel.groups += part.groups;
  }
  return kernel;
}

}  // namespace litejet::shader
