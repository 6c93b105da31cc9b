#include "shader/spirv/print.h"

#include <algorithm>
#include <functional>

#include "shader/spirv/arithmetic.h"
#include "shader/spirv/buffers.h"
#include "shader/spirv/matrices.h"

namespace litejet::shader::spirv {
namespace {

/// Walks the instructions, and gives them their variables and control flow.
class Function {
 public:
  Function(Module& module, const Kernel& kernel, const Capabilities& device)
      : module_(module),
        kernel_(kernel),
        buffers_(module, kernel, device),
        arithmetic_(module, device),
        group_(module.built_in(spv::BuiltInWorkgroupId, 0)) {}

  void print() {
    const bool is_folded = kernel_.groups > kMaxGroupsPerAxis;
    if (is_folded) {
      const Id before = module_.integer(spv::OpIMul, module_.built_in(spv::BuiltInWorkgroupId, 1),
                                        module_.word(kMaxGroupsPerAxis));
      group_ = module_.integer(spv::OpIAdd, group_, before);
      open_if(is_less(group_, module_.word(kernel_.groups)));
    }
    for (const Instruction& step : kernel_.instructions) ids_.push_back(print(step));
    if (is_folded) close();
  }

 private:
  const Instruction& operand(int position) const {
    return kernel_.instructions[static_cast<size_t>(position)];
  }

  Id is_less(Id a, Id b) {
    return module_.op(spv::OpSLessThan, module_.scalar_type(ScalarType::Bool), {a, b});
  }

  Id add_variable(Id type, Id initial) {
    const Id variable = module_.variable(spv::StorageClassFunction, type);
    module_.effect(spv::OpStore, {variable, initial});
    return variable;
  }

  void go_on_to(Id label) {
    module_.effect(spv::OpBranch, {label});
    module_.effect(spv::OpLabel, {label});
  }

  void enter_if(Id condition, Id otherwise) {
    const Id inside = module_.fresh();
    module_.effect(spv::OpBranchConditional, {condition, inside, otherwise});
    module_.effect(spv::OpLabel, {inside});
  }

  void open_if(Id condition) {
    const Id after = module_.fresh();
    module_.effect(spv::OpSelectionMerge, {after, spv::SelectionControlMaskNone});
    enter_if(condition, after);
    endings_.emplace_back([this, after] { go_on_to(after); });
  }

  /// Gives the counter.
  Id open_loop(const Instruction& loop, const Words& operands) {
    const Id word = module_.word_type();
    const Id counter = add_variable(word, module_.word(0));
    const Id header = module_.fresh();
    const Id next = module_.fresh();
    const Id after = module_.fresh();
    go_on_to(header);
    const Id turn = module_.op(spv::OpLoad, word, {counter});
    Id count = operands.empty() ? module_.word(loop.a) : operands[0];
    if (!operands.empty() && operand(loop.operands[0]).opcode == Opcode::Variable)
      count = module_.op(spv::OpLoad, word, {count});
    const Id goes_on = is_less(turn, count);
    module_.effect(spv::OpLoopMerge, {after, next, spv::LoopControlMaskNone});
    enter_if(goes_on, after);
    endings_.emplace_back([=, this] {
      go_on_to(next);
      module_.effect(spv::OpStore, {counter, module_.integer(spv::OpIAdd, turn, module_.word(1))});
      module_.effect(spv::OpBranch, {header});
      module_.effect(spv::OpLabel, {after});
    });
    return turn;
  }

  void close() {
    endings_.back()();
    endings_.pop_back();
  }

  Id constant(const Instruction& step, Id type) {
    if (step.type != ScalarType::Bool)
      return module_.constant(spv::OpConstant, type, {static_cast<uint32_t>(step.a)});
    return module_.constant(step.a != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, type);
  }

  /// Gives zero for an instruction with no result.
  Id print(const Instruction& step) {
    const Id type = module_.scalar_type(step.type);
    Words operands;
    for (const int position : step.operands)
      operands.push_back(ids_[static_cast<size_t>(position)]);
    switch (step.opcode) {
      case Opcode::Constant: return constant(step, type);
      case Opcode::Thread: return module_.built_in(spv::BuiltInLocalInvocationId, 0);
      case Opcode::Group: return group_;
      case Opcode::Load:
      case Opcode::LoadShared: return buffers_.load(step, operands);
      case Opcode::Variable: return add_variable(type, operands[0]);
      case Opcode::Read: return module_.op(spv::OpLoad, type, operands);
      case Opcode::Loop: return open_loop(step, operands);
      case Opcode::Assign: module_.effect(spv::OpStore, operands); break;
      case Opcode::Store: buffers_.store(step, operands); break;
      case Opcode::Atomic: buffers_.combine(step, operands); break;
      case Opcode::Barrier: buffers_.barrier(static_cast<Reach>(step.a)); break;
      case Opcode::MatrixFma:
        multiply_matrices(module_, static_cast<MatrixType>(step.a), operands);
        break;
      case Opcode::If: open_if(operands[0]); break;
      case Opcode::End: close(); break;
      case Opcode::AwaitKernels: break;
      default: return arithmetic_.compute(step, operand(step.operands.back()).type, operands);
    }
    return 0;
  }

  Module& module_;
  const Kernel& kernel_;
  Buffers buffers_;
  Arithmetic arithmetic_;
  Id group_;
  Words ids_;                                   ///< Of each instruction so far
  std::vector<std::function<void()>> endings_;  ///< Of the blocks that are open
};

}  // namespace

std::string print(const Kernel& kernel, const Capabilities& device) {
  Module module(kernel.threads);
  if (std::ranges::count(kernel.instructions, Opcode::MatrixFma, &Instruction::opcode) > 0)
    allow_matrices(module);
  Function(module, kernel, device).print();
  return module.finish();
}

}  // namespace litejet::shader::spirv
