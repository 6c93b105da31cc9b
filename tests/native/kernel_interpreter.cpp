#include "kernel_interpreter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <deque>
#include <numeric>

#include "base/error.h"
#include "base/half.h"
#include "device/quirks.h"
#include "graph/types.h"
#include "shader/tiles.h"
#include "tile_interpreter.h"

namespace litejet::shader {
namespace {

constexpr size_t kSubgroup = 32;
constexpr size_t kSquad = kSquadThreads;

/// A scalar's bits, or the words of a wide load.
using Register = std::array<int64_t, 4>;

struct PendingCopy {
  std::byte* to;
  std::array<std::byte, kWidestAccess> bytes{};
};

struct PendingProduct {
  const Instruction* step;
  int64_t left;
  int64_t right;
  bool keeps_sums;
};

int64_t field_of(int64_t word, int64_t first_bit, int64_t bits, bool is_signed) {
  const int64_t size = int64_t{1} << bits;
  const int64_t value = (word >> first_bit) & (size - 1);
  return is_signed && value >= size / 2 ? value - size : value;
}

float half_of(int64_t word, int64_t which) {
  return half_to_float(static_cast<uint16_t>(word >> (16 * which)));
}

int64_t halves(float low, float high) {
  return static_cast<int32_t>(float_to_half(low) | (uint32_t{float_to_half(high)} << 16));
}

float as_float(int64_t bits) { return Scalar{ScalarType::Float, bits}.as_float(); }

double dot(int64_t left, int64_t right, MatrixType type) {
  if (type == MatrixType::Half)
    return double{half_of(left, 0)} * half_of(right, 0) +
           double{half_of(left, 1)} * half_of(right, 1);
  int64_t sum = 0;
  for (int64_t bit = 0; bit < 32; bit += 8)
    sum += field_of(left, bit, 8, type == MatrixType::SignedBytes) * field_of(right, bit, 8, true);
  return static_cast<double>(sum);
}

/// A work group, or all those of a cluster.
class Team {
 public:
  Team(const Kernel& kernel, std::span<const std::span<std::byte>> arguments)
      : kernel_(kernel),
        group_threads_(static_cast<size_t>(kernel.threads)),
        threads_(group_threads_ * static_cast<size_t>(groups())),
        registers_(kernel.instructions.size() * threads_),
        buffers_(static_cast<size_t>(groups())) {
    for (auto& of_group : buffers_) {
      auto argument = arguments.begin();
      for (const Buffer& buffer : kernel.buffers) {
        of_group.push_back(buffer.kind == BufferKind::Shared
                               ? shared_.emplace_back(static_cast<size_t>(buffer.bytes))
                               : *argument++);
      }
    }
  }

  int64_t groups() const { return kernel_.is_cluster ? kernel_.groups : 1; }

  void run(int64_t first_group) {
    first_group_ = first_group;
    for (Bytes& buffer : shared_) std::ranges::fill(buffer, std::byte{0xFF});
    copies_ = {{}};
    std::vector<size_t> all(threads_);
    std::iota(all.begin(), all.end(), 0);
    if (kernel_.views.empty()) return void(run_block(0, all));
    const size_t squads = (threads_ + kSquad - 1) / kSquad;
    batches_.assign(squads, {{}});
    squads_.run(squads, [&](size_t squad) {
      const auto own =
          std::span(all).subspan(squad * kSquad, std::min(kSquad, threads_ - squad * kSquad));
      run_block(0, {own.begin(), own.end()});
    });
  }

 private:
  Register& at(size_t id, size_t thread) { return registers_[id * threads_ + thread]; }

  /// Constants have no scope, so they are read where they stand.
  int64_t operand(const Instruction& step, size_t position, size_t thread) {
    const auto id = static_cast<size_t>(step.operands.at(position));
    const Instruction& made = kernel_.instructions[id];
    return made.opcode == Opcode::Constant ? made.a : at(id, thread)[0];
  }

  Scalar scalar(const Instruction& step, size_t position, size_t thread) {
    return {kernel_.instructions[static_cast<size_t>(step.operands[position])].type,
            operand(step, position, thread)};
  }

  std::byte* memory(size_t thread, int64_t buffer, int64_t index, int64_t bytes) {
    const std::span held = buffers_[thread / group_threads_].at(static_cast<size_t>(buffer));
    require(index >= 0 && (index + 1) * bytes <= std::ssize(held), "{} overruns buffer {}",
            kernel_.name, buffer);
    return &held[static_cast<size_t>(index * bytes)];
  }

  /// Gives the position of the block's End.
  size_t run_block(size_t id, const std::vector<size_t>& active) {
    for (; id < kernel_.instructions.size(); ++id) {
      const Instruction& step = kernel_.instructions[id];
      if (step.opcode == Opcode::End) break;
      if (step.opcode == Opcode::If) {
        std::vector<size_t> taken = active;
        std::erase_if(taken, [&](size_t thread) { return operand(step, 0, thread) == 0; });
        id = run_block(id + 1, taken);
      } else if (step.opcode == Opcode::Loop) {
        id = run_loop(id, active);
      } else if (step.opcode == Opcode::CommitCopies || step.opcode == Opcode::AwaitCopies) {
        if (!active.empty()) advance_copies(step);
      } else if (is_of_squads(step)) {
        if (!active.empty()) execute_as_squad(step, active);
      } else {
        require_company(step, active.size());
        for (const size_t thread : active) execute(step, thread, at(id, thread));
      }
    }
    return id;
  }

  size_t run_loop(size_t id, std::vector<size_t> active) {
    const Instruction& loop = kernel_.instructions[id];
    for (int64_t i = 0;; ++i) {
      std::erase_if(active, [&](size_t thread) {
        return i >= (loop.operands.empty() ? loop.a : operand(loop, 0, thread));
      });
      if (active.empty()) return run_block(id + 1, active);
      require(i < loop.a, "{} has a loop that passes its maximum", kernel_.name);
      for (const size_t thread : active) at(id, thread)[0] = i;
      run_block(id + 1, active);
    }
  }

  bool is_of_squads(const Instruction& step) const {
    if (step.opcode == Opcode::Barrier) return !kernel_.views.empty();
    return step.opcode >= Opcode::TileFma && step.opcode <= Opcode::SetRegisters;
  }

  void execute_as_squad(const Instruction& step, const std::vector<size_t>& active) {
    if (step.opcode == Opcode::Barrier) return squads_.barrier();
    require(active.size() == kSquad, "{} has only {} threads of a squad", kernel_.name,
            active.size());
    auto& batches = batches_[active[0] / kSquad];
    if (step.opcode == Opcode::CommitTileFmas) batches.emplace_back();
    if (step.opcode == Opcode::TileFma) {
      const size_t left = std::bit_cast<TileProduct>(step.b).left_operands();
      batches.back().push_back({&step, operand(step, 0, active[0]), operand(step, left, active[0]),
                                operand(step, left + 1, active[0]) != 0});
    }
    for (; step.opcode == Opcode::AwaitTileFmas && std::ssize(batches) - 1 > step.a;
         batches.pop_front()) {
      for (const PendingProduct& product : batches.front()) multiply_tiles(product, active[0]);
    }
  }

  std::span<std::byte> from_place(int64_t buffer, int64_t place) {
    return buffers_[0]
        .at(static_cast<size_t>(buffer))
        .subspan(static_cast<size_t>(place * kWidestAccess));
  }

  /// The halves that a squad holds, as `read_slice` would give them.
  std::vector<double> slice_in_registers(const Instruction& step, size_t first_thread) {
    std::vector<double> slice;
    for (size_t row = 0; row < kSquadRows; ++row) {
      for (size_t depth = 0; depth < 16; ++depth) {
        const size_t holder = first_thread + row / 16 * kSubgroup + row % 8 * 4 + depth % 8 / 2;
        slice.push_back(
            half_of(operand(step, depth / 8 * 2 + row % 16 / 8, holder), depth % 2 == 0 ? 0 : 1));
      }
    }
    return slice;
  }

  void multiply_tiles(const PendingProduct& pending, size_t first_thread) {
    const Instruction& step = *pending.step;
    const auto form = std::bit_cast<TileProduct>(step.b);
    const size_t first_sum = form.left_operands() + 2;
    const size_t sums = step.operands.size() - first_sum;
    const std::vector<double> left =
        form.left_line_bytes == 0 ? slice_in_registers(step, first_thread)
                                  : read_slice(from_place(form.left_buffer, pending.left),
                                               form.type, kSquadRows, form.left_line_bytes, 0);
    const std::vector<double> right =
        read_slice(from_place(form.right_buffer, pending.right),
                   form.type == MatrixType::Half ? form.type : MatrixType::SignedBytes,
                   2 * static_cast<int64_t>(sums), form.right_line_bytes,
                   form.is_transposed ? form.panel_lines : 0);
    const size_t depth = left.size() / kSquadRows;
    for (size_t thread = 0; thread < kSquad; ++thread) {
      for (size_t i = 0; i < sums; ++i) {
        const double* const row =
            &left[(thread / kSubgroup * 16 + i % 4 / 2 * 8 + thread / 4 % 8) * depth];
        const double* const column = &right[(i / 4 * 8 + thread % 4 * 2 + i % 2) * depth];
        const Scalar before = scalar(step, first_sum + i, first_thread + thread);
        at(static_cast<size_t>(step.operands[first_sum + i]), first_thread + thread)[0] =
            Scalar::of(before.type, std::inner_product(row, row + depth, column,
                                                       pending.keeps_sums ? before.number() : 0))
                .bits;
      }
    }
  }

  void start_tile_copy(const Instruction& step, size_t thread) {
    const TensorView& view = kernel_.views.at(static_cast<size_t>(step.b));
    std::vector<int64_t> coordinates;
    for (size_t i = 2; i < step.operands.size(); ++i)
      coordinates.push_back(operand(step, i, thread));
    Bytes tile = read_tile(view, from_place(view.buffer, 0), coordinates);
    const int64_t place = operand(step, 0, thread);
    require(place * kWidestAccess % (8 * view.line_bytes) == 0, "{} has a misaligned tile",
            kernel_.name);
    const std::span target = from_place(step.a, place).first(tile.size());
    squads_.start_copy(signal(step, 1, thread), target, std::move(tile));
  }

  const std::byte* signal(const Instruction& step, size_t position, size_t thread) {
    return memory(thread, step.a, operand(step, position, thread), kWidestAccess);
  }

  void combine(const Instruction& step, size_t thread) {
    std::byte* place = memory(thread, step.a, operand(step, 0, thread), 4);
    const std::span word(place, 4);
    const std::array operands{read_element(Type::Int32, word, 0), scalar(step, 1, thread)};
    write_element(Type::Int32, word, 0, evaluate(static_cast<ScalarOp>(step.b), operands));
  }

  void require_company(const Instruction& step, size_t active) const {
    const bool is_shared = step.opcode == Opcode::Shuffle || step.opcode == Opcode::MatrixFma;
    const size_t needed =
        step.opcode == Opcode::Barrier ? group_threads_ : (is_shared ? kSubgroup : 1);
    require(active % needed == 0, "{} has only {} threads at a joint step", kernel_.name, active);
  }

  void multiply_matrices(const Instruction& step, size_t thread) {
    const auto type = static_cast<MatrixType>(step.a);
    const size_t first = thread / kSubgroup * kSubgroup;
    for (size_t i = 0; i < 4; ++i) {
      const size_t column = thread % 4 * 2 + i % 2;
      double sum = 0;
      for (size_t word = 0; word < 8; ++word) {
        sum += dot(operand(step, 4 + word / 4 * 2 + i / 2, thread / 4 * 4 + word % 4),
                   operand(step, 8 + word / 4, first + column * 4 + word % 4), type);
      }
      const Scalar total = scalar(step, i, thread);
      at(static_cast<size_t>(step.operands[i]), thread)[0] =
          Scalar::of(total.type, total.number() + sum).bits;
    }
  }

  void load(const Instruction& step, size_t thread, Register& result) {
    std::array<int32_t, 4> words{};
    std::memcpy(words.data(), memory(thread, step.a, operand(step, 0, thread), step.b),
                static_cast<size_t>(step.b));
    std::ranges::copy(words, result.begin());
  }

  /// To the buffer as the thread `owner` sees it.
  void store(const Instruction& step, size_t thread, size_t owner) {
    std::array<int32_t, 4> words{};
    for (size_t i = 1; i < step.operands.size(); ++i)
      words.at(i - 1) = static_cast<int32_t>(operand(step, i, thread));
    std::memcpy(memory(owner, step.a, operand(step, 0, thread), step.b), words.data(),
                static_cast<size_t>(step.b));
  }

  void start_copy(const Instruction& step, size_t thread) {
    PendingCopy copy{memory(thread, step.a, operand(step, 0, thread), kWidestAccess)};
    if (operand(step, 2, thread) != 0) {
      std::copy_n(memory(thread, step.b, operand(step, 1, thread), kWidestAccess), kWidestAccess,
                  copy.bytes.begin());
    }
    std::fill_n(copy.to, kWidestAccess, std::byte{0xFF});
    copies_.back().push_back(copy);
  }

  void advance_copies(const Instruction& step) {
    if (step.opcode == Opcode::CommitCopies) return void(copies_.emplace_back());
    for (; std::ssize(copies_) - 1 > step.a; copies_.pop_front()) {
      for (const PendingCopy& copy : copies_.front()) std::ranges::copy(copy.bytes, copy.to);
    }
  }

  void execute(const Instruction& step, size_t thread, Register& result) {
    switch (step.opcode) {
      case Opcode::Load:
      case Opcode::LoadShared: load(step, thread, result); break;
      case Opcode::Store: store(step, thread, thread); break;
      case Opcode::Broadcast:
        for (size_t owner = 0; owner < threads_; owner += group_threads_)
          store(step, thread, owner);
        break;
      case Opcode::Atomic: combine(step, thread); break;
      case Opcode::CopyAsync: start_copy(step, thread); break;
      case Opcode::Assign:
        at(static_cast<size_t>(step.operands[0]), thread)[0] = operand(step, 1, thread);
        break;
      case Opcode::StartSignal:
        squads_.start_signal(signal(step, 0, thread), operand(step, 1, thread));
        break;
      case Opcode::Signal: squads_.arrive(signal(step, 0, thread), step.b); break;
      case Opcode::AwaitSignal:
        squads_.await(signal(step, 0, thread), operand(step, 1, thread));
        break;
      case Opcode::CopyTile: start_tile_copy(step, thread); break;
      case Opcode::MatrixFma: multiply_matrices(step, thread); break;
      default:
        if (!step.has_effect()) result[0] = value_of(step, thread);
    }
  }

  int64_t value_of(const Instruction& step, size_t thread) {
    const auto x = [&](size_t position) { return operand(step, position, thread); };
    switch (step.opcode) {
      case Opcode::Constant: return step.a;
      case Opcode::Thread: return static_cast<int64_t>(thread % group_threads_);
      case Opcode::Group: return first_group_ + static_cast<int64_t>(thread / group_threads_);
      case Opcode::Squad: return static_cast<int64_t>(thread / kSquad);
      case Opcode::RoughExp2: return Scalar::of_float(std::exp2(as_float(x(0)))).bits;
      case Opcode::Apply: {
        std::array<Scalar, 3> operands;
        for (size_t i = 0; i < step.operands.size(); ++i) operands.at(i) = scalar(step, i, thread);
        return evaluate(static_cast<ScalarOp>(step.a),
                        std::span(operands).first(step.operands.size()))
            .bits;
      }
      case Opcode::Convert: return convert(scalar(step, 0, thread), step.type).bits;
      case Opcode::Quotient: return static_cast<uint32_t>(x(0)) / step.a;
      case Opcode::Field:
      case Opcode::SignedField:
        return field_of(x(0), step.a, step.b, step.opcode == Opcode::SignedField);
      case Opcode::Pack: {
        const int64_t bits = 32 / std::ssize(step.operands);
        int64_t word = 0;
        for (size_t i = step.operands.size(); i-- > 0;)
          word = word << bits | field_of(x(i), 0, bits, false);
        return static_cast<int32_t>(word);
      }
      case Opcode::UnpackHalf: return Scalar::of_float(half_of(x(0), step.a)).bits;
      case Opcode::PackHalves: return halves(as_float(x(0)), as_float(x(1)));
      case Opcode::MaskedXor: return (x(0) & step.a) ^ step.b;
      case Opcode::PickBytes: {
        uint32_t word = 0;
        for (int byte = 0; byte < 4; ++byte) {
          const int64_t from = step.a >> 4 * byte & 7;
          word |= static_cast<uint32_t>(x(from < 4 ? 0 : 1) >> from % 4 * 8 & 255) << 8 * byte;
        }
        return static_cast<int32_t>(word);
      }
      case Opcode::HalfFma:
        return halves(half_of(x(0), 0) * half_of(x(1), 0) + half_of(x(2), 0),
                      half_of(x(0), 1) * half_of(x(1), 1) + half_of(x(2), 1));
      case Opcode::ByteDot:
        return x(2) +
               static_cast<int64_t>(dot(
                   x(0), x(1), step.a != 0 ? MatrixType::SignedBytes : MatrixType::UnsignedBytes));
      case Opcode::JoinLong: return x(1) << 32 | static_cast<uint32_t>(x(0));
      case Opcode::HighWord: return x(0) >> 32;
      case Opcode::Component:
        return at(static_cast<size_t>(step.operands[0]), thread).at(static_cast<size_t>(step.a));
      case Opcode::Shuffle: return operand(step, 0, thread ^ static_cast<size_t>(step.a));
      default: return x(0);
    }
  }

  const Kernel& kernel_;
  size_t group_threads_;
  size_t threads_;
  int64_t first_group_ = 0;
  std::vector<Register> registers_;
  std::deque<Bytes> shared_;
  std::vector<std::vector<std::span<std::byte>>> buffers_;  ///< Of each work group
  std::deque<std::vector<PendingCopy>> copies_;  ///< In batches, of which the last is still open
  std::vector<std::deque<std::vector<PendingProduct>>> batches_;  ///< The same, of each squad
  Squads squads_;
};

}  // namespace

void interpret(const Kernel& kernel, int64_t groups,
               std::span<const std::span<std::byte>> arguments) {
  Team team(kernel, arguments);
  for (int64_t first = 0; first < groups; first += team.groups()) team.run(first);
}

}  // namespace litejet::shader

litejet::Capabilities litejet::hopper() { return cuda_capabilities(90, 132, 227 * 1024); }
