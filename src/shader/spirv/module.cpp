#include "shader/spirv/module.h"

#include <algorithm>
#include <cstring>

#include "base/bytes.h"
#include "base/error.h"

namespace litejet::shader::spirv {
namespace {

constexpr uint32_t kVersion = 0x00010300;
constexpr size_t kHeaderWords = 5;

void append(Words& section, const Words& words) {
  section.insert(section.end(), words.begin(), words.end());
}

void write(Words& section, spv::Op op, const Words& first, const Words& rest = {}) {
  section.push_back(static_cast<uint32_t>(1 + first.size() + rest.size()) << 16 | op);
  append(section, first);
  append(section, rest);
}

Words literal(std::string_view text) {
  Words words(text.size() / 4 + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

}  // namespace

Module::Module(int threads) : threads_(threads), library_(fresh()) {
  require(spv::CapabilityShader);
}

void Module::require(spv::Capability capability, const char* extension) {
  capabilities_.insert(capability);
  if (extension != nullptr) extensions_.emplace(extension);
}

void Module::decorate(Id target, spv::Decoration decoration, const Words& operands) {
  write(decorations_, spv::OpDecorate, {target, decoration}, operands);
}

Id Module::type(spv::Op op, const Words& operands) {
  Words key = operands;
  key.push_back(op);
  Id& id = declared_[key];
  if (id == 0) write(declarations_, op, {id = fresh()}, operands);
  return id;
}

Id Module::constant(spv::Op op, Id type, const Words& operands) {
  Words key = operands;
  append(key, {type, op});
  Id& id = declared_[key];
  if (id == 0) write(declarations_, op, {type, id = fresh()}, operands);
  return id;
}

Id Module::scalar_type(ScalarType scalar) {
  if (scalar == ScalarType::Bool) return type(spv::OpTypeBool);
  return scalar == ScalarType::Float ? type(spv::OpTypeFloat, {32}) : type(spv::OpTypeInt, {32, 0});
}

Id Module::block_type(int64_t bytes) {
  const auto size = static_cast<uint32_t>(bytes);
  if (bytes == 1) require(spv::CapabilityStorageBuffer8BitAccess, "SPV_KHR_8bit_storage");
  if (bytes == 2) require(spv::CapabilityStorageBuffer16BitAccess);
  return bytes <= 4 ? type(spv::OpTypeInt, {8 * size, 0}) : vector_type(word_type(), size / 4);
}

Id Module::half_type() {
  require(spv::CapabilityFloat16);
  return type(spv::OpTypeFloat, {16});
}

Id Module::variable(spv::StorageClass storage, Id held) {
  const Id pointer = type(spv::OpTypePointer, {storage, held});
  const Id id = fresh();
  write(storage == spv::StorageClassFunction ? locals_ : declarations_, spv::OpVariable,
        {pointer, id, storage});
  return id;
}

Id Module::storage_buffer(uint32_t binding, int64_t block_bytes) {
  Id& whole = buffer_types_[block_bytes];
  if (whole == 0) {
    const Id array = type(spv::OpTypeRuntimeArray, {block_type(block_bytes)});
    whole = type(spv::OpTypeStruct, {array});
    decorate(array, spv::DecorationArrayStride, {static_cast<uint32_t>(block_bytes)});
    decorate(whole, spv::DecorationBlock);
    write(decorations_, spv::OpMemberDecorate, {whole, 0, spv::DecorationOffset, 0});
  }
  const Id buffer = variable(spv::StorageClassStorageBuffer, whole);
  decorate(buffer, spv::DecorationDescriptorSet, {0});
  decorate(buffer, spv::DecorationBinding, {binding});
  return buffer;
}

Id Module::built_in(spv::BuiltIn which, uint32_t axis) {
  const Id triple = vector_type(word_type(), 3);
  Id& input = built_ins_[which];
  if (input == 0) {
    input = variable(spv::StorageClassInput, triple);
    decorate(input, spv::DecorationBuiltIn, {which});
  }
  return part(word_type(), op(spv::OpLoad, triple, {input}), axis);
}

Id Module::op(spv::Op op, Id type, const Words& operands) {
  const Id id = fresh();
  write(body_, op, {type, id}, operands);
  return id;
}

Id Module::extended(GLSLstd450 function, Id type, Words operands) {
  operands.insert(operands.begin(), {library_, function});
  return op(spv::OpExtInst, type, operands);
}

void Module::effect(spv::Op op, const Words& operands) { write(body_, op, operands); }

bool Module::has_vulkan_memory_model() const {
  return capabilities_.contains(spv::CapabilityVulkanMemoryModel);
}

std::string Module::finish() {
  const Id nothing = type(spv::OpTypeVoid);
  const Id signature = type(spv::OpTypeFunction, {nothing});
  const Id function = fresh();
  const Id start = fresh();
  Words words{spv::MagicNumber, kVersion, 0, next_id_, 0};
  for (const spv::Capability capability : capabilities_)
    write(words, spv::OpCapability, {capability});
  for (const std::string& extension : extensions_)
    write(words, spv::OpExtension, literal(extension));
  write(words, spv::OpExtInstImport, {library_}, literal("GLSL.std.450"));
  write(words, spv::OpMemoryModel,
        {spv::AddressingModelLogical,
         has_vulkan_memory_model() ? spv::MemoryModelVulkan : spv::MemoryModelGLSL450});
  Words interface = literal("main");
  for (const auto& [which, input] : built_ins_) interface.push_back(input);
  write(words, spv::OpEntryPoint, {spv::ExecutionModelGLCompute, function}, interface);
  write(words, spv::OpExecutionMode,
        {function, spv::ExecutionModeLocalSize, static_cast<uint32_t>(threads_), 1, 1});
  for (const auto& [mode, operand] : modes_)
    write(words, spv::OpExecutionMode, {function, mode, operand});
  append(words, decorations_);
  append(words, declarations_);
  write(words, spv::OpFunction, {nothing, function, spv::FunctionControlMaskNone, signature});
  write(words, spv::OpLabel, {start});
  append(words, locals_);
  append(words, body_);
  write(words, spv::OpReturn, {});
  write(words, spv::OpFunctionEnd, {});
  return std::string(characters_of(std::as_bytes(std::span(words))));
}

Signature signature_of(std::span<const uint32_t> module) {
  require(module.size() > kHeaderWords && module[0] == spv::MagicNumber, "a kernel is not SPIR-V");
  Signature signature;
  for (auto rest = module.subspan(kHeaderWords); !rest.empty();) {
    const size_t size = rest[0] >> 16;
    require(size > 0 && size <= rest.size(), "a kernel's SPIR-V is cut short");
    const uint32_t op = rest[0] & spv::OpCodeMask;
    if (op == spv::OpCapability && size == 2 && rest[1] == kCooperativeMatrices)
      signature.has_matrices = true;
    if (op == spv::OpDecorate && size == 4 && rest[2] == spv::DecorationBinding)
      signature.buffers = std::max(signature.buffers, rest[3] + 1);
    rest = rest.subspan(size);
  }
  return signature;
}

}  // namespace litejet::shader::spirv
