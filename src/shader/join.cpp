#include "shader/join.h"

#include <algorithm>

namespace litejet::shader {
namespace {

int append(Kernel& kernel, Instruction instruction) {
  kernel.instructions.push_back(std::move(instruction));
  return static_cast<int>(kernel.instructions.size()) - 1;
}

int constant(Kernel& kernel, int64_t value) {
  return append(kernel, {.opcode = Opcode::Constant, .a = value});
}

int apply(Kernel& kernel, ScalarOp op, int a, int b) {
  const ScalarType type = op == ScalarOp::Sub ? ScalarType::Int : ScalarType::Bool;
  return append(kernel, {Opcode::Apply, type, {a, b}, static_cast<int64_t>(op)});
}

void append_part(Kernel& kernel, const Kernel& part, int group) {
  const int64_t first_buffer = std::ssize(kernel.buffers);
  std::vector<int> moved;
  for (Instruction instruction : part.instructions) {
    for (int& operand : instruction.operands) operand = moved[static_cast<size_t>(operand)];
    const bool copies = instruction.opcode == Opcode::CopyAsync;
    if (copies || instruction.touches_buffer()) instruction.a += first_buffer;
    if (copies) instruction.b += first_buffer;
    moved.push_back(instruction.opcode == Opcode::Group ? group
                                                        : append(kernel, std::move(instruction)));
  }
  kernel.buffers.insert(kernel.buffers.end(), part.buffers.begin(), part.buffers.end());
}

}  // namespace

Kernel join(std::span<const Kernel> parts) {
  Kernel kernel{.name = parts.front().name, .groups = 0};
  for (const Kernel& part : parts) kernel.threads = std::max(kernel.threads, part.threads);
  const int thread = append(kernel, {.opcode = Opcode::Thread});
  const int group = append(kernel, {.opcode = Opcode::Group});
  for (const Kernel& part : parts) {
    // A whole work group takes one branch, so the barriers inside are safe.
    const int first = constant(kernel, kernel.groups);
    const int own_group = apply(kernel, ScalarOp::Sub, group, first);
    const int has_begun = apply(kernel, ScalarOp::LessEqual, first, group);
    const int goes_on = apply(kernel, ScalarOp::Less, own_group, constant(kernel, part.groups));
    int is_own = apply(kernel, ScalarOp::And, has_begun, goes_on);
    if (part.threads < kernel.threads) {
      const int is_needed = apply(kernel, ScalarOp::Less, thread, constant(kernel, part.threads));
      is_own = apply(kernel, ScalarOp::And, is_own, is_needed);
    }
    append(kernel, {.opcode = Opcode::If, .operands = {is_own}});
    append_part(kernel, part, own_group);
    append(kernel, {.opcode = Opcode::End});
    kernel.groups += part.groups;
  }
  return kernel;
}

}  // namespace litejet::shader
