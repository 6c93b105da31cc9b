#include "shader/repeat.h"

#include <algorithm>
#include <set>

#include "base/integers.h"
#include "shader/hoisting.h"

namespace litejet::shader {
namespace {

/// Of weights that a thread holds from step to step: half of its registers in the largest group.
constexpr int64_t kMostKeptWords = 64;

class Repeater {
 public:
  explicit Repeater(const Repetition& repetition)
      : repetition_(repetition),
        kernel_{.name = "loop",
                .threads = repetition.threads,
                .groups = repetition.groups,
                .is_cluster = repetition.groups > 1,
                .buffers = repetition.buffers},
        thread_(kernel_.append({.opcode = Opcode::Thread})),
        group_(kernel_.append({.opcode = Opcode::Group})) {}

  Kernel run(int64_t steps) {
    kernel_.append({.opcode = Opcode::AwaitKernels});
    const int always = kernel_.append({.type = ScalarType::Bool, .a = 1});
    // Every work group must have started before another writes to it.
    if (kernel_.is_cluster) add_barrier(true);
    play(repetition_.before, always);
    add_barrier(true);
    const int loop = kernel_.append({.opcode = Opcode::Loop, .a = steps});
    play(repetition_.step, repetition_.goes_on ? read_flag(*repetition_.goes_on) : always);
    add_barrier(true);
    kernel_.append({.opcode = Opcode::End});
    play(repetition_.after, always);
    hoist_constant_loads(kernel_, loop, kMostKeptWords);
    return std::move(kernel_);
  }

 private:
  int apply(ScalarOp op, int a, int64_t b) { return kernel_.apply(op, a, kernel_.constant(b)); }

  int read_flag(int buffer) {
    read_.insert(buffer);
    const int byte =
        kernel_.append({Opcode::LoadShared, ScalarType::Int, {kernel_.constant(0)}, buffer, 1});
    return kernel_.apply(ScalarOp::Less, kernel_.constant(0), byte);
  }

  bool is_shared(int64_t buffer) const {
    return kernel_.buffers[static_cast<size_t>(buffer)].kind == BufferKind::Shared;
  }

  bool is_divided(const Stage& stage) const {
    return kernel_.is_cluster && stage.kernel.groups * stage.kernel.threads > kernel_.threads;
  }

  void add_barrier(bool is_for_all_groups) {
    const auto is_output = [&](int id) {
      return kernel_.buffers[static_cast<size_t>(id)].kind == BufferKind::Output;
    };
    // A read too must be over before another thread writes there.
    const bool has_outputs =
        std::ranges::any_of(written_, is_output) || std::ranges::any_of(read_, is_output);
    Reach reach = has_outputs ? Reach::Outputs : Reach::Shared;
    if (kernel_.is_cluster && (is_for_all_groups || has_broadcast_)) reach = Reach::Cluster;
    kernel_.append({.opcode = Opcode::Barrier, .a = static_cast<int64_t>(reach)});
    are_groups_in_step_ = reach == Reach::Cluster;
    has_broadcast_ = false;
    read_.clear();
    written_.clear();
  }

  /// Adds a barrier if the stage meets what others have touched since the last one.
  void wait_for_buffers(const Stage& stage) {
    std::set<int> read;
    std::set<int> written;
    auto buffer = stage.buffers.begin();
    for (const Buffer& own : stage.kernel.buffers) {
      if (own.kind != BufferKind::Shared)
        (own.kind == BufferKind::Output ? written : read).insert(*buffer++);
    }
    const auto meet = [](const std::set<int>& a, const std::set<int>& b) {
      return std::ranges::find_first_of(a, b) != a.end();
    };
    if (meet(read, written_) || meet(written, written_) || meet(written, read_) ||
        (is_divided(stage) && !are_groups_in_step_))
      add_barrier(is_divided(stage));
    has_broadcast_ = has_broadcast_ || is_divided(stage);
    read_.merge(read);
    written_.merge(written);
  }

  void play(const std::vector<Stage>& stages, int is_wanted) {
    for (const Stage& stage : stages) {
      wait_for_buffers(stage);
      play(stage, is_wanted);
    }
  }

  /// The place of one thread among a stage's work groups, several of which are played abreast.
  struct Part {
    int lane = 0;  ///< Which of those
    int thread = 0;
    int group = 0;
    std::optional<int> guard;  ///< Of its stores
  };

  void play(const Stage& stage, int is_wanted) {
    const Kernel& own = stage.kernel;
    const int64_t abreast = kernel_.threads / own.threads;
    const int64_t sharers = is_divided(stage) ? kernel_.groups : 1;
    const int64_t rounds = ceil_div(own.groups, abreast * sharers);
    Part part{.lane = kernel_.append({Opcode::Quotient, ScalarType::Int, {thread_}, own.threads})};
    part.thread =
        kernel_.apply(ScalarOp::Sub, thread_, apply(ScalarOp::Mul, part.lane, own.threads));
    const int round =
        rounds > 1 ? kernel_.append({.opcode = Opcode::Loop, .a = rounds}) : kernel_.constant(0);
    part.group = kernel_.apply(ScalarOp::Add, apply(ScalarOp::Mul, round, abreast), part.lane);
    if (sharers > 1)
      part.group = kernel_.apply(ScalarOp::Add, apply(ScalarOp::Mul, part.group, sharers), group_);
    int is_real = kernel_.apply(ScalarOp::And, apply(ScalarOp::Less, part.lane, abreast),
                                apply(ScalarOp::Less, part.group, own.groups));
    is_real = kernel_.apply(ScalarOp::And, is_real, is_wanted);
    if (own.has_barrier()) {
      // Every thread must reach the barriers, so idle ones repeat some work and store nothing.
      part.group = apply(ScalarOp::Min, part.group, own.groups - 1);
      part.guard = is_real;
      copy_instructions(stage, part);
      if (rounds > 1) kernel_.append({.opcode = Opcode::Barrier});
    } else {
      kernel_.append({.opcode = Opcode::If, .operands = {is_real}});
      copy_instructions(stage, part);
      kernel_.append({.opcode = Opcode::End});
    }
    if (rounds > 1) kernel_.append({.opcode = Opcode::End});
  }

  /// The stage's own shared buffers get a copy for each lane.
  std::vector<int64_t> place_buffers(const Stage& stage) {
    std::vector<int64_t> places;
    auto given = stage.buffers.begin();
    for (const Buffer& own : stage.kernel.buffers) {
      places.push_back(own.kind == BufferKind::Shared ? std::ssize(kernel_.buffers) : *given++);
      if (own.kind == BufferKind::Shared)
        kernel_.buffers.push_back(
            {own.kind, own.bytes * ceil_div(kernel_.threads, stage.kernel.threads)});
    }
    return places;
  }

  void copy_instructions(const Stage& stage, const Part& part) {
    const std::vector<int64_t> places = place_buffers(stage);
    std::vector<int> moved;
    for (Instruction instruction : stage.kernel.instructions) {
      for (int& operand : instruction.operands) operand = moved[static_cast<size_t>(operand)];
      if (instruction.touches_buffer()) {
        const auto buffer = static_cast<size_t>(instruction.a);
        instruction.a = places[buffer];
        if (instruction.opcode == Opcode::Store && is_divided(stage) && is_shared(instruction.a) &&
            stage.kernel.buffers[buffer].kind == BufferKind::Output)
          instruction.opcode = Opcode::Broadcast;
        moved.push_back(copy_access(std::move(instruction), stage.kernel.buffers[buffer], part));
      } else if (instruction.opcode == Opcode::Group) {
        moved.push_back(part.group);
      } else if (instruction.opcode == Opcode::Thread ||
                 instruction.opcode == Opcode::AwaitKernels) {
        moved.push_back(part.thread);
      } else {
        moved.push_back(kernel_.append(std::move(instruction)));
      }
    }
  }

  int copy_access(Instruction access, const Buffer& own, const Part& part) {
    if (own.kind == BufferKind::Shared) {
      access.operands[0] = kernel_.apply(ScalarOp::Add, access.operands[0],
                                         apply(ScalarOp::Mul, part.lane, own.bytes / access.b));
    }
    if (own.kind != BufferKind::Output || !access.has_effect() || !part.guard)
      return kernel_.append(std::move(access));
    kernel_.append({.opcode = Opcode::If, .operands = {*part.guard}});
    kernel_.append(std::move(access));
    return kernel_.append({.opcode = Opcode::End});
  }

  const Repetition& repetition_;
  Kernel kernel_;
  int thread_;
  int group_;
  bool are_groups_in_step_ = false;
  bool has_broadcast_ = false;  ///< Since the last barrier
  std::set<int> read_;          ///< Since the last barrier
  std::set<int> written_;
};

}  // namespace

Kernel repeat(const Repetition& repetition, int64_t steps) {
  return Repeater(repetition).run(steps);
}

bool can_be_stage(const Kernel& kernel, bool in_cluster) {
  const bool has_barrier = kernel.has_barrier();
  return std::ranges::none_of(kernel.instructions, [&](const Instruction& step) {
    // Work groups that are played abreast must pass the same barriers.
    if (step.opcode == Opcode::Loop) return has_barrier && !step.operands.empty();
    return in_cluster && step.opcode == Opcode::Atomic;
  });
}

int64_t loop_iterations(const Kernel& kernel) {
  int64_t total = 0;
  std::vector<int64_t> enclosing{1};
  for (const Instruction& instruction : kernel.instructions) {
    if (instruction.opcode == Opcode::If) enclosing.push_back(enclosing.back());
    if (instruction.opcode == Opcode::End) enclosing.pop_back();
    if (instruction.opcode != Opcode::Loop) continue;
    // The test that ends a loop counts too.
    total += enclosing.back() * (instruction.a + 1);
    enclosing.push_back(enclosing.back() * instruction.a);
  }
  return total;
}

}  // namespace litejet::shader
