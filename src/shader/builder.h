// Builds one kernel: its launch shape, buffers, variables and structured control flow.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "shader/index.h"
#include "shader/target.h"

namespace litejet::shader {

/// A scalar that can be assigned to.
class Variable {
 public:
  explicit Variable(Value initial);
  Value get() const;
  void set(Value value) const;
  Value handle() const { return handles_.front(); }

 private:
  Values handles_;  ///< Two for a Long that is held as words
};

/// The position of a buffer among its kernel's.
using BufferId = int;

class Builder {
 public:
  Builder(std::string name, const Capabilities& capabilities, int threads, int64_t groups);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() = default;

  const Capabilities& capabilities() const { return capabilities_; }
  const Index& thread() const { return thread_; }
  const Index& group() const { return group_; }

  Value constant(Scalar value) { return emit(Opcode::Constant, value.type, {}, value.bits); }
  Value integer(int64_t value) { return constant({ScalarType::Int, static_cast<int32_t>(value)}); }
  Value boolean(bool value) { return constant({ScalarType::Bool, value ? 1 : 0}); }

  BufferId add_buffer(BufferKind kind, int64_t bytes);
  Buffer& buffer(BufferId id) { return kernel_.buffers.at(static_cast<size_t>(id)); }

  /// Gives its position among the kernel's.
  int64_t add_view(const TensorView& view);
  void leave_registers_for(int residents) { kernel_.residents = residents; }

  void when(Value condition, const std::function<void()>& body);
  /// The top of `count`'s range counts against the device's limit on iterations. A constant 1 gets
  /// no loop. If the body has a barrier, the whole work group must have the same count. PoCL also
  /// needs such a body to end with one, and to run at least once.
  void loop(const Index& count, const std::function<void(const Index&)>& body);
  /// The same for a count of up to `most`, which the body may lower.
  void loop(const Variable& count, int64_t most, const std::function<void(const Index&)>& body);
  /// Waits for the work group, and makes its writes to shared buffers visible.
  void barrier();

  /// Has up to this many words of constants, for each thread, loaded before all else.
  void prefetch_constants(int64_t words) { prefetched_words_ = words; }

  /// Throws if the kernel exceeds the device's limits.
  Kernel finish();

  /// Appends an instruction, or finds an equal one in scope.
  Value emit(Opcode opcode, ScalarType type, const Values& operands, int64_t a = 0, int64_t b = 0);
  void emit_effect(Opcode opcode, const Values& operands = {}, int64_t a = 0, int64_t b = 0) {
    emit(opcode, ScalarType::Int, operands, a, b);
  }
  const Instruction& instruction(int id) const { return instructions_[static_cast<size_t>(id)]; }
  std::unordered_map<int, Atom>& atoms() { return atoms_; }
  /// The field that each float was made of, if it was.
  std::unordered_map<int, Value>& widened() { return widened_; }

 private:
  struct InstructionHash {
    size_t operator()(const Instruction& instruction) const;
  };

  void block(const std::function<void()>& body);
  void repeat(const Values& count, int64_t most, const std::function<void(const Index&)>& body);
  /// The instructions, with the opening ones that need no other kernel's results moved to the
  /// front. A device that overlaps kernels then loads weights while the one before still runs.
  std::vector<size_t> independent_first() const;
  /// The outermost statement that holds the first access to a tensor.
  size_t first_dependent(const std::vector<size_t>& order) const;

  Capabilities capabilities_;
  Kernel kernel_;
  std::deque<Instruction> instructions_;  ///< A deque, so that references survive appending
  std::unordered_map<Instruction, int, InstructionHash> in_scope_;
  std::unordered_map<int, Atom> atoms_;
  std::unordered_map<int, Value> widened_;
  Index thread_;
  Index group_;
  int64_t prefetched_words_ = 0;
  int open_conditions_ = 0;
  int64_t enclosing_iterations_ = 1;
  int64_t total_iterations_ = 0;
};

}  // namespace litejet::shader
