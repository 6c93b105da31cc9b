// A kernel's loads, stores, atomics and barriers, in SPIR-V.
#pragma once

#include "shader/kernel.h"
#include "shader/spirv/module.h"
#include "shader/target.h"

namespace litejet::shader::spirv {

/// An argument is declared once for each width of access. Shared memory cannot be, so it has the
/// narrowest. `operands` are the instruction's, with the index first.
class Buffers {
 public:
  Buffers(Module& module, const Kernel& kernel, const Capabilities& device);

  Id load(const Instruction& access, const Words& operands);
  void store(const Instruction& access, const Words& operands);
  void combine(const Instruction& access, const Words& operands);
  void barrier(Reach reach);

 private:
  struct Declared {
    BufferKind kind = BufferKind::Input;
    std::map<int64_t, Id> views;  ///< By the bytes of their elements
    bool is_exchanged = false;    ///< A barrier orders the threads' accesses to it
  };

  /// An element of fewer than four bytes, inside a word.
  struct Field {
    Id word;  ///< Its position
    Id first_bit;
    Id mask;  ///< Of a field at bit zero
  };

  void declare_argument(Declared& buffer, uint32_t binding);
  const Declared& buffer_of(const Instruction& access) const;
  /// Of the view that an access goes through.
  int64_t element_bytes(const Instruction& access) const;
  Id pointer(const Instruction& access, Id element);
  Id element_of(const Instruction& access, Id index, int64_t part);
  Field field_of(const Instruction& access, Id index);
  Words with_access_flags(const Instruction& access, Words operands) const;
  Id load_element(const Instruction& access, Id element);
  void atomic(spv::Op op, const Instruction& access, Id word, Id value);

  Module& module_;
  std::vector<Declared> buffers_;
};

}  // namespace litejet::shader::spirv
