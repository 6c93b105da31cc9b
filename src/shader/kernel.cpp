#include "shader/kernel.h"

#include <algorithm>

namespace litejet::shader {

bool Kernel::has_barrier() const {
  return std::ranges::count(instructions, Opcode::Barrier, &Instruction::opcode) > 0;
}

int Kernel::append(Instruction instruction) {
  instructions.push_back(std::move(instruction));
  return static_cast<int>(instructions.size()) - 1;
}

int Kernel::apply(ScalarOp op, int a, int b) {
  const ScalarType type =
      is_comparison(op) ? ScalarType::Bool : instructions[static_cast<size_t>(a)].type;
  return append({Opcode::Apply, type, {a, b}, static_cast<int64_t>(op), 1});
}

}  // namespace litejet::shader
