// The kernel language's program form: a flat list of typed instructions.
//
// Memory is 32-bit words. Narrow and 64-bit elements are packed and unpacked by instructions, so
// that no dialect needs a type that it lacks.
#pragma once

#include <string>
#include <vector>

#include "base/scalar.h"
#include "shader/target.h"

namespace litejet::shader {

/// In the comments, a and b are the instruction's immediates.
enum class Opcode : uint8_t {
  Constant,  ///< The bits a
  Thread,    ///< Position in the work group
  Group,
  Squad,     ///< Which of the work group's squads the thread is in
  Apply,     ///< The ScalarOp a. If b is set, its integer result is known not to wrap
  Convert,   ///< By value. A float must be within the integer's range
  Bitcast,   ///< Between Int and Float
  Quotient,  ///< Of a non-negative Int and the constant a
  Field,     ///< b bits from bit a, zero-extended
  SignedField,
  Pack,        ///< The low bits of two or four Ints, in one word
  MaskedXor,   ///< The bits that a names, with those of b turned. It needs `picks_bytes`
  PickBytes,   ///< Of the eight in two words, those that the nibbles of a name
  UnpackHalf,  ///< Half number a of a word
  PackHalves,
  RoughExp2,  ///< Within a few steps, and zero in place of a subnormal
  HalfFma,    ///< On both halves of three words
  ByteDot,    ///< Four bytes (signed if a) times four signed bytes, plus an Int
  JoinLong,   ///< Low word, high word
  HighWord,
  Load,       ///< b bytes of buffer a, at an index in units of b bytes
  Component,  ///< Word a of a wide Load

  // The rest depend on when they run, so they are never shared.
  LoadShared,  ///< Like Load, of a shared buffer, or of output that this thread has stored
  Shuffle,     ///< The value in the thread whose subgroup position differs by the bit mask a
  Variable,
  Read,

  // The rest have effects, so they are never dropped.
  Assign,
  Store,      ///< Like Load, with the words after the index
  Atomic,     ///< Combines a word of buffer a with a value, by the ScalarOp b: Add, Min or Max
  Broadcast,  ///< A Store to the shared memory of every work group of a cluster
  CopyAsync,  ///< 16 bytes from buffer b to shared buffer a: to, from, and whether to copy or zero
  CommitCopies,
  AwaitCopies,  ///< Until at most a committed batches are pending
  MatrixFma,    ///< Four variables, four words of A and two of B, of MatrixType a
  // Of tiles.h. Places in shared buffers count units of 16 bytes.
  StartSignal,  ///< In buffer a, at a place. Each phase takes as many arrivals as the last operand
  Signal,       ///< Arrives at one, whose phase then waits for b bytes of tile copies too
  AwaitSignal,  ///< Until its phase of the given parity has ended
  CopyTile,     ///< From view b to buffer a: the place, that of the signal, and the coordinates
  TileFma,      ///< The TileProduct b: left, right, whether to keep the sums, and their variables
  BeginTileFmas,  ///< On these variables
  CommitTileFmas,
  AwaitTileFmas,  ///< Until at most a committed batches are pending. These variables are then free
  SetRegisters,   ///< A squad's threads get a each, which is more than before if b is set
  Barrier,        ///< Of the Reach a
  AwaitKernels,   ///< Comes before the first use of memory that another kernel reads or writes
  If,
  Loop,  ///< a iterations, or fewer if it has an operand, which may be a Variable. Gives the
         ///< counter
  End,
};

/// A subgroup of 32 multiplies 16 rows by 8 columns, over 32 bytes of each.
enum class MatrixType : uint8_t { Half, SignedBytes, UnsignedBytes };

/// A squad multiplies 64 rows by up to 256 columns, over 32 bytes of each. It fits an immediate.
struct TileProduct {
  MatrixType type = MatrixType::Half;
  uint8_t left_buffer = 0;
  uint8_t left_line_bytes = 0;  ///< Zero where the left operand is four variables
  uint8_t right_buffer = 0;
  uint8_t right_line_bytes = 0;
  bool is_transposed = false;  ///< The right operand's lines run along the columns
  uint16_t panel_lines = 0;    ///< Of a transposed one

  size_t left_operands() const { return left_line_bytes == 0 ? 4 : 1; }
};

/// What a barrier orders: a work group's shared memory, its outputs too, or all of a cluster.
enum class Reach : uint8_t { Shared, Outputs, Cluster };

struct Instruction {
  Opcode opcode = Opcode::Constant;
  ScalarType type = ScalarType::Int;
  std::vector<int> operands;  ///< Positions of earlier instructions
  int64_t a = 0;
  int64_t b = 0;

  bool is_pure() const { return opcode < Opcode::LoadShared; }
  bool has_effect() const { return opcode >= Opcode::Assign; }
  bool touches_buffer() const {
    return opcode == Opcode::Load || opcode == Opcode::LoadShared || opcode == Opcode::Store ||
           opcode == Opcode::Broadcast || opcode == Opcode::Atomic;
  }
  bool operator==(const Instruction&) const = default;
};

enum class BufferKind : uint8_t {
  Constants,  ///< Read only, and never written by any kernel
  Input,
  Output,
  Shared,
};

struct Buffer {
  BufferKind kind = BufferKind::Input;
  int64_t bytes = 0;
};

/// Every buffer is aligned to this and padded to a multiple of it.
inline constexpr int64_t kWidestAccess = 16;

struct Kernel {
  std::string name;
  int threads = 1;
  int64_t groups = 1;
  bool is_cluster = false;      ///< All its work groups are one
  std::vector<Buffer> buffers;  ///< All but the shared ones are its arguments, in this order
  std::vector<TensorView> views;
  int residents = 0;  ///< Unless zero, registers must leave room for this many groups on a unit
  std::vector<Instruction> instructions;

  int64_t shared_bytes() const {
    int64_t total = 0;
    for (const Buffer& buffer : buffers)
      total += buffer.kind == BufferKind::Shared ? buffer.bytes : 0;
    return total;
  }
  bool has_barrier() const;

  // For making one kernel of finished ones. Each gives the position of a new instruction.
  int append(Instruction instruction);
  int constant(int64_t value) { return append({.opcode = Opcode::Constant, .a = value}); }
  /// Of Ints that do not wrap, or of booleans.
  int apply(ScalarOp op, int a, int b);
};

}  // namespace litejet::shader
