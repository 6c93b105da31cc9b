#include "shader/spirv/buffers.h"

#include <algorithm>

namespace litejet::shader::spirv {
namespace {

int64_t bytes_of(const Instruction& access) {
  return access.opcode == Opcode::Atomic ? 4 : access.b;
}

}  // namespace

Buffers::Buffers(Module& module, const Kernel& kernel, const Capabilities& device)
    : module_(module), buffers_(kernel.buffers.size()) {
  bool exchanges_outputs = false;
  for (const Instruction& step : kernel.instructions) {
    exchanges_outputs = exchanges_outputs || (step.opcode == Opcode::Barrier && step.a != 0);
    if (!step.touches_buffer()) continue;
    const auto id = static_cast<size_t>(step.a);
    const bool can_be_narrow =
        device.narrow_stores && kernel.buffers[id].kind != BufferKind::Shared;
    buffers_[id].views[std::max<int64_t>(bytes_of(step), can_be_narrow ? 1 : 4)] = 0;
  }
  uint32_t binding = 0;
  for (size_t id = 0; id < buffers_.size(); ++id) {
    Declared& buffer = buffers_[id];
    buffer.kind = kernel.buffers[id].kind;
    buffer.is_exchanged = buffer.kind == BufferKind::Shared ||
                          (buffer.kind == BufferKind::Output && exchanges_outputs);
    if (buffer.views.empty()) buffer.views[4] = 0;
    if (buffer.kind != BufferKind::Shared) {
      declare_argument(buffer, binding++);
      continue;
    }
    const int64_t bytes = buffer.views.begin()->first;
    const Id array = module.type(spv::OpTypeArray, {module.block_type(bytes),
                                                    module.word(kernel.buffers[id].bytes / bytes)});
    buffer.views = {{bytes, module.variable(spv::StorageClassWorkgroup, array)}};
  }
}

void Buffers::declare_argument(Declared& buffer, uint32_t binding) {
  for (auto& [bytes, view] : buffer.views) {
    view = module_.storage_buffer(binding, bytes);
    const bool is_written = buffer.kind == BufferKind::Output;
    if (!is_written) module_.decorate(view, spv::DecorationNonWritable);
    module_.decorate(view, is_written && buffer.views.size() > 1 ? spv::DecorationAliased
                                                                 : spv::DecorationRestrict);
    if (buffer.is_exchanged && !module_.has_vulkan_memory_model())
      module_.decorate(view, spv::DecorationCoherent);
  }
}

const Buffers::Declared& Buffers::buffer_of(const Instruction& access) const {
  return buffers_[static_cast<size_t>(access.a)];
}

int64_t Buffers::element_bytes(const Instruction& access) const {
  const auto& views = buffer_of(access).views;
  return views.contains(bytes_of(access)) ? bytes_of(access) : views.begin()->first;
}

Id Buffers::pointer(const Instruction& access, Id element) {
  const int64_t bytes = element_bytes(access);
  const Id view = buffer_of(access).views.at(bytes);
  const bool is_shared = buffer_of(access).kind == BufferKind::Shared;
  const Id type = module_.type(
      spv::OpTypePointer, {is_shared ? spv::StorageClassWorkgroup : spv::StorageClassStorageBuffer,
                           module_.block_type(bytes)});
  return module_.op(spv::OpAccessChain, type,
                    is_shared ? Words{view, element} : Words{view, module_.word(0), element});
}

Id Buffers::element_of(const Instruction& access, Id index, int64_t part) {
  const int64_t parts = access.b / element_bytes(access);
  if (parts == 1) return index;
  return module_.integer(spv::OpIAdd, module_.integer(spv::OpIMul, index, module_.word(parts)),
                         module_.word(part));
}

Buffers::Field Buffers::field_of(const Instruction& access, Id index) {
  const Id place = module_.integer(spv::OpBitwiseAnd, index, module_.word(4 / access.b - 1));
  return {module_.integer(spv::OpShiftRightLogical, index, module_.word(2 / access.b)),
          module_.integer(spv::OpIMul, place, module_.word(8 * access.b)),
          module_.word((1 << (8 * access.b)) - 1)};
}

Words Buffers::with_access_flags(const Instruction& access, Words operands) const {
  if (buffer_of(access).is_exchanged && module_.has_vulkan_memory_model())
    operands.push_back(spv::MemoryAccessNonPrivatePointerMask);
  return operands;
}

Id Buffers::load_element(const Instruction& access, Id element) {
  return module_.op(spv::OpLoad, module_.block_type(element_bytes(access)),
                    with_access_flags(access, {pointer(access, element)}));
}

Id Buffers::load(const Instruction& access, const Words& operands) {
  const int64_t bytes = element_bytes(access);
  if (access.b < bytes) {
    const Field field = field_of(access, operands[0]);
    const Id moved = module_.integer(spv::OpShiftRightLogical, load_element(access, field.word),
                                     field.first_bit);
    return module_.integer(spv::OpBitwiseAnd, moved, field.mask);
  }
  Words parts;
  for (int64_t part = 0; part < access.b / bytes; ++part)
    parts.push_back(load_element(access, element_of(access, operands[0], part)));
  if (bytes < 4) return module_.op(spv::OpUConvert, module_.word_type(), parts);
  if (parts.size() == 1) return parts[0];
  return module_.op(spv::OpCompositeConstruct, module_.block_type(access.b), parts);
}

void Buffers::store(const Instruction& access, const Words& operands) {
  const int64_t bytes = element_bytes(access);
  if (access.b < bytes) {
    // Other threads may own the rest of the word.
    const Field field = field_of(access, operands[0]);
    const auto placed = [&](Id bits) {
      return module_.integer(spv::OpShiftLeftLogical, bits, field.first_bit);
    };
    atomic(spv::OpAtomicAnd, access, field.word,
           module_.op(spv::OpNot, module_.word_type(), {placed(field.mask)}));
    atomic(spv::OpAtomicOr, access, field.word,
           placed(module_.integer(spv::OpBitwiseAnd, operands[1], field.mask)));
    return;
  }
  for (int64_t part = 0; part < access.b / bytes; ++part) {
    const auto first = operands.begin() + 1 + part * bytes / 4;
    Id value = *first;
    if (bytes < 4) value = module_.op(spv::OpUConvert, module_.block_type(bytes), {value});
    if (bytes > 4) {
      value = module_.op(spv::OpCompositeConstruct, module_.block_type(bytes),
                         Words(first, first + bytes / 4));
    }
    const Id place = pointer(access, element_of(access, operands[0], part));
    module_.effect(spv::OpStore, with_access_flags(access, {place, value}));
  }
}

void Buffers::atomic(spv::Op op, const Instruction& access, Id word, Id value) {
  spv::Scope scope = module_.has_vulkan_memory_model() ? spv::ScopeQueueFamily : spv::ScopeDevice;
  if (buffer_of(access).kind == BufferKind::Shared) scope = spv::ScopeWorkgroup;
  module_.op(op, module_.word_type(),
             {pointer(access, word), module_.word(scope),
              module_.word(spv::MemorySemanticsMaskNone), value});
}

void Buffers::combine(const Instruction& access, const Words& operands) {
  const auto op = static_cast<ScalarOp>(access.b);
  const spv::Op bound = op == ScalarOp::Min ? spv::OpAtomicSMin : spv::OpAtomicSMax;
  atomic(op == ScalarOp::Add ? spv::OpAtomicIAdd : bound, access, operands[0], operands[1]);
}

void Buffers::barrier(Reach reach) {
  auto semantics = spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsWorkgroupMemoryMask;
  if (reach != Reach::Shared) semantics = semantics | spv::MemorySemanticsUniformMemoryMask;
  if (module_.has_vulkan_memory_model()) {
    semantics =
        semantics | spv::MemorySemanticsMakeAvailableMask | spv::MemorySemanticsMakeVisibleMask;
  }
  const Id group = module_.word(spv::ScopeWorkgroup);
  module_.effect(spv::OpControlBarrier, {group, group, module_.word(semantics)});
}

}  // namespace litejet::shader::spirv
