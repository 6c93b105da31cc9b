// What the dialects have in common: C's statements and operators.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "shader/kernel.h"

namespace litejet::shader {

/// A function that a dialect defines for kernels. It may call those listed before it.
struct Helper {
  std::string_view name;
  std::string_view code;
};

class Printer {
 public:
  explicit Printer(const Kernel& kernel) : kernel_(kernel) {}
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;
  virtual ~Printer() = default;

  virtual std::string program() = 0;

 protected:
  /// The text of an instruction, in which $0, $1 and so on stand for its operands.
  virtual std::string pattern(const Instruction& instruction);
  virtual std::string scalar_pattern(ScalarOp op, ScalarType type);
  /// For an integer operation that may overflow, which C defines only for unsigned types.
  virtual std::string wrapping_pattern(ScalarOp op, ScalarType type);
  /// The type of an access of 1, 2, 4, 8 or 16 bytes.
  virtual std::string block_type(int64_t bytes) const;

  const Kernel& kernel() const { return kernel_; }
  const Buffer& buffer(int64_t id) const { return kernel_.buffers.at(static_cast<size_t>(id)); }
  static std::string type_name(ScalarType type);
  ScalarType operand_type(const Instruction& instruction) const;
  /// "$1, $2" and so on: the words of a Store.
  static std::string stored_words(const Instruction& store);
  /// "Add", "Min" or "Max".
  static std::string atomic_name(const Instruction& atomic);

  std::string body();
  /// `code`, after the definitions of the helpers that it needs.
  static std::string with_helpers(std::string code, std::span<const Helper> helpers);

 private:
  std::string name_of(int id);
  std::string expand(std::string_view pattern, const Instruction& instruction);
  std::string statement(int id);

  const Kernel& kernel_;
};

std::string print_opencl(const Kernel& kernel, bool with_ptx);
std::string print_glsl(const Kernel& kernel);
std::string print_cuda(const Kernel& kernel);

}  // namespace litejet::shader
