#include "shader/builder.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/error.h"
#include "base/integers.h"

namespace litejet::shader {
namespace {

Values registers_of(Value value) {
  const bool is_split =
      value.type() == ScalarType::Long && !value.builder().capabilities().long_integers;
  return is_split ? to_words(value) : Values{value};
}

}  // namespace

Variable::Variable(Value initial) : handles_(registers_of(initial)) {
  for (Value& part : handles_) part = part.builder().emit(Opcode::Variable, part.type(), {part});
}

Value Variable::get() const {
  const auto read = [](Value part) {
    return part.builder().emit(Opcode::Read, part.type(), {part});
  };
  const Value first = read(handles_[0]);
  return handles_.size() == 1 ? first : join_long(first, read(handles_[1]));
}

void Variable::set(Value value) const {
  const Values parts = registers_of(value);
  for (size_t i = 0; i < parts.size(); ++i)
    value.builder().emit_effect(Opcode::Assign, {handles_[i], parts[i]});
}

Builder::Builder(std::string name, const Capabilities& capabilities, int threads, int64_t groups)
    : capabilities_(capabilities),
      kernel_{.name = std::move(name), .threads = threads, .groups = groups} {
  thread_ = Index(emit(Opcode::Thread, ScalarType::Int, {}), {0, threads - 1});
  group_ = Index(emit(Opcode::Group, ScalarType::Int, {}), {0, groups - 1});
}

size_t Builder::InstructionHash::operator()(const Instruction& instruction) const {
  constexpr size_t kMixer = 0x9E3779B97F4A7C15;
  auto hash = static_cast<size_t>(instruction.opcode);
  hash = hash * kMixer + static_cast<size_t>(instruction.a);
  hash = hash * kMixer + static_cast<size_t>(instruction.b);
  for (const int operand : instruction.operands)
    hash = hash * kMixer + static_cast<size_t>(operand);
  return hash;
}

Value Builder::emit(Opcode opcode, ScalarType type, const Values& operands, int64_t a, int64_t b) {
  Instruction instruction{.opcode = opcode, .type = type, .a = a, .b = b};
  for (const Value operand : operands) instruction.operands.push_back(operand.id());
  const auto id = static_cast<int>(instructions_.size());
  if (instruction.is_pure()) {
    const auto [entry, added] = in_scope_.try_emplace(instruction, id);
    if (!added) return {this, entry->second};
  }
  instructions_.push_back(std::move(instruction));
  return {this, id};
}

BufferId Builder::add_buffer(BufferKind kind, int64_t bytes) {
  kernel_.buffers.push_back({kind, round_up(bytes, kWidestAccess)});
  return static_cast<BufferId>(kernel_.buffers.size()) - 1;
}

int64_t Builder::add_view(const TensorView& view) {
  kernel_.views.push_back(view);
  return std::ssize(kernel_.views) - 1;
}

void Builder::block(const std::function<void()>& body) {
  const size_t first = instructions_.size();
  body();
  for (size_t id = first; id < instructions_.size(); ++id) {
    // Constants print as literals, so they have no scope.
    if (instructions_[id].opcode != Opcode::Constant) in_scope_.erase(instructions_[id]);
  }
  emit_effect(Opcode::End);
}

void Builder::when(Value condition, const std::function<void()>& body) {
  if (condition.is_constant()) {
    if (condition.is(1)) body();
    return;
  }
  emit_effect(Opcode::If, {condition});
  ++open_conditions_;
  block(body);
  --open_conditions_;
}

void Builder::repeat(const Values& count, int64_t most,
                     const std::function<void(const Index&)>& body) {
  if (most <= 0) return;
  const Index counter(emit(Opcode::Loop, ScalarType::Int, count, most), {0, most - 1});
  enclosing_iterations_ *= most;
  total_iterations_ += enclosing_iterations_;
  block([&] { body(counter); });
  enclosing_iterations_ /= most;
}

void Builder::loop(const Index& count, const std::function<void(const Index&)>& body) {
  if (count == 1) {
    body(0);
  } else {
    repeat(count.is_constant() ? Values() : Values{count.value(*this)}, count.range().high, body);
  }
}

void Builder::loop(const Variable& count, int64_t most,
                   const std::function<void(const Index&)>& body) {
  repeat({count.handle()}, most, body);
}

void Builder::barrier() {
  // Compilers accept this in silence, and devices then hang or race.
  require(open_conditions_ == 0, "kernel {} has a barrier under a condition", kernel_.name);
  emit_effect(Opcode::Barrier);
}

std::vector<size_t> Builder::independent_first() const {
  std::vector<bool> is_independent(instructions_.size());
  std::vector<bool> is_early(instructions_.size());
  bool is_opening = true;
  int64_t spare_bytes = prefetched_words_ * 4;
  for (size_t id = 0; id < instructions_.size(); ++id) {
    const Instruction& step = instructions_[id];
    is_opening = is_opening && step.opcode < Opcode::MatrixFma;
    const bool loads = step.opcode == Opcode::Load;
    const bool reads_tensor =
        loads && kernel_.buffers[static_cast<size_t>(step.a)].kind != BufferKind::Constants;
    // Unpacking waits for its load and takes more registers, so it stays beside its use.
    is_independent[id] = step.is_pure() && !reads_tensor && step.type != ScalarType::Float &&
                         std::ranges::all_of(step.operands, [&](int operand) {
                           return is_independent[static_cast<size_t>(operand)] &&
                                  instruction(operand).opcode != Opcode::Load;
                         });
    if (!is_independent[id]) continue;
    if (loads && !is_opening) spare_bytes -= std::max<int64_t>(step.b, 4);
    is_early[id] = is_opening || (loads && spare_bytes >= 0);
  }
  for (size_t id = instructions_.size(); id-- > 0;) {
    if (!is_early[id]) continue;
    for (const int operand : instructions_[id].operands)
      is_early[static_cast<size_t>(operand)] = true;
  }
  std::vector<size_t> order(instructions_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](size_t id) { return is_early[id]; });
  return order;
}

size_t Builder::first_dependent(const std::vector<size_t>& order) const {
  size_t outermost = 0;
  int depth = 0;
  for (const size_t id : order) {
    const Instruction& step = instructions_[id];
    if (depth == 0) outermost = id;
    depth += step.opcode == Opcode::If || step.opcode == Opcode::Loop ? 1 : 0;
    depth -= step.opcode == Opcode::End ? 1 : 0;
    std::optional<int64_t> buffer;
    if (step.touches_buffer()) buffer = step.a;
    if (step.opcode == Opcode::CopyAsync) buffer = step.b;
    if (step.opcode == Opcode::CopyTile) buffer = kernel_.views[static_cast<size_t>(step.b)].buffer;
    if (!buffer) continue;
    const BufferKind kind = kernel_.buffers[static_cast<size_t>(*buffer)].kind;
    if (kind == BufferKind::Input || kind == BufferKind::Output) break;
  }
  return outermost;
}

Kernel Builder::finish() {
  const auto check = [&](const char* what, int64_t needed, int64_t limit) {
    require(needed <= limit, "kernel {} needs {} {}, and the device allows {}", kernel_.name,
            needed, what, limit);
  };
  int arguments = 0;
  for (const Buffer& buffer : kernel_.buffers)
    arguments += buffer.kind != BufferKind::Shared ? 1 : 0;
  check("buffers", arguments, capabilities_.max_buffers);
  check("threads", kernel_.threads, capabilities_.max_threads);
  check("bytes of shared memory", kernel_.shared_bytes(), capabilities_.max_shared_bytes);
  check("loop iterations", total_iterations_, capabilities_.max_loop_iterations);

  std::vector<bool> live(instructions_.size());
  for (size_t id = instructions_.size(); id-- > 0;) {
    live[id] = live[id] || instructions_[id].has_effect();
    if (!live[id]) continue;
    for (const int operand : instructions_[id].operands) live[static_cast<size_t>(operand)] = true;
  }
  std::vector<int> renumbered(instructions_.size());
  std::vector<size_t> order = independent_first();
  std::erase_if(order, [&](size_t id) { return !live[id]; });
  const size_t dependent = first_dependent(order);
  for (const size_t id : order) {
    if (id == dependent) kernel_.instructions.push_back({.opcode = Opcode::AwaitKernels});
    renumbered[id] = static_cast<int>(kernel_.instructions.size());
    Instruction& kept = kernel_.instructions.emplace_back(std::move(instructions_[id]));
    for (int& operand : kept.operands) operand = renumbered[static_cast<size_t>(operand)];
  }
  return std::move(kernel_);
}

}  // namespace litejet::shader
