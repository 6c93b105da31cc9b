// A merge sort. Each thread makes one block of a merged run: it searches for where that block
// starts in the two halves, and merges what it finds there in its registers. A work group does so
// round after round in shared memory, and longer runs take a dispatch for each round.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/fused_kernel.h"
#include "shader/memory.h"

namespace litejet::kernels {
namespace {

Value greatest(shader::Builder& builder) { return builder.constant(highest(Type::Int64)); }

/// Sorts every `size` values, of which each rise and then fall, or the reverse.
void sort_bitonic(Values& values, size_t size) {
  for (size_t span = size / 2; span > 0; span /= 2) {
    for (size_t i = 0; i < values.size(); ++i) {
      if ((i & span) != 0) continue;
      const Value low = values[i];
      const Value high = values[i + span];
      values[i] = select(less(high, low), high, low);
      values[i + span] = select(less(high, low), low, high);
    }
  }
}

void sort_block(Values& values) {
  for (ptrdiff_t half = 1; half < std::ssize(values); half *= 2) {
    for (auto pair = values.begin(); pair != values.end(); pair += 2 * half)
      std::reverse(pair + half, pair + 2 * half);
    sort_bitonic(values, 2 * static_cast<size_t>(half));
  }
}

/// Two sorted runs side by side, in a line whose elements `read` gives.
struct Halves {
  std::function<Value(const Index&)> read;
  int64_t length = 0;  ///< Of the line
  Value first;
  Value size;  ///< Of a half, unless the line ends first

  /// Each half goes on without end, with the greatest value.
  Value at(bool is_second, Value offset) const {
    const Value position = (is_second ? first + size : first) + offset;
    const Value exists = less(offset, size) & less(position, static_cast<double>(length));
    return select(exists, read(Index::clamped(position, {0, length - 1})),
                  greatest(first.builder()));
  }

  /// The `count` merged values after the least `skipped`, a number of at most `bits` bits.
  Values merged(Value skipped, const Index& bits, int64_t count) const {
    const Value taken = last_that_holds(first.builder(), bits, [&](Value tried) {
      return (!less(skipped, tried)) & !less(at(true, skipped - tried), at(false, tried - 1));
    });
    Values values;
    for (int64_t i = 0; i < count; ++i) {
      values.push_back(binary(ScalarOp::Min, at(false, taken + static_cast<double>(i)),
                              at(true, skipped - taken + static_cast<double>(count - 1 - i))));
    }
    sort_bitonic(values, values.size());
    return values;
  }
};

struct SortLayout {
  graph::Sort rule;
  int64_t lines = 1;
  int64_t length = 1;  ///< Of a line, before it is sorted
  int64_t block = 1;
  int64_t lanes = 1;  ///< Pieces that a work group sorts

  Shape pieces() const { return {lines, ceil_div(length, rule.piece)}; }
  int64_t members() const { return ceil_div(rule.merges ? rule.kept : rule.piece, block); }
  int64_t rounds() const { return rule.merges ? 1 : bits_for(members() - 1); }
  int64_t search_bits() const { return bits_for(rule.kept - 1); }
};

class SortKernel {
 public:
  SortKernel(FusedKernel& kernel, const Index& thread, const SortLayout& layout)
      : kernel_(kernel), builder_(kernel.builder()), layout_(layout) {
    const auto [number, member] = divmod(thread, layout.members());
    const FusedKernel::Pixel piece = kernel.pixel(number, element_count(layout.pieces()));
    const Coordinates at = unflatten(piece.index, layout.pieces());
    line_ = at[0];
    piece_ = at[1];
    offset_ = member * layout.block;
    has_piece_ = piece.exists;
  }

  void merge() {
    const Halves halves{[&](const Index& position) { return read(position); }, layout_.length,
                        (piece_ * layout_.rule.piece).value(builder_),
                        builder_.integer(layout_.rule.piece / 2)};
    builder_.when(
        has_piece_ & less(builder_, piece_ * layout_.rule.piece + offset_, layout_.length), [&] {
          store(halves.merged(offset_.value(builder_), layout_.search_bits(), layout_.block));
        });
  }

  void sort() {
    Values values;
    for (int64_t i = 0; i < layout_.block; ++i) {
      const Index position = piece_ * layout_.rule.piece + offset_ + i;
      const Value exists = less(builder_, position, layout_.length);
      values.push_back(select(exists, read(position, exists), greatest(builder_)));
    }
    sort_block(values);
    store(layout_.members() > 1 ? merge_over_team(values) : values);
  }

 private:
  Value read(const Index& position, std::optional<Value> guard = {}) {
    return kernel_.read(kernel_.task().anchor().inputs[0], {line_, position},
                        guard.value_or(builder_.boolean(true)));
  }

  Values merge_over_team(const Values& blocks) {
    const int64_t size = layout_.members() * layout_.block;
    const shader::BufferId buffer =
        builder_.add_buffer(shader::BufferKind::Shared, layout_.lanes * size * 8);
    const Index start = builder_.thread() / layout_.members() * size;
    const auto load = [&](const Index& position) {
      return from_words(load_shared(builder_, buffer, (start + position) * 2, 2), ScalarType::Long);
    };
    const std::vector<shader::Variable> own(blocks.begin(), blocks.end());
    builder_.loop(layout_.rounds(), [&](const Index& round) {
      store_elements(buffer, Type::Int64, start + offset_, values_of(own));
      builder_.barrier();
      const Value half = builder_.integer(layout_.block) << round.value(builder_);
      const Value skipped = offset_.value(builder_) & (half * 2 - 1);
      // Blocks past those that are kept go stale, and are never read.
      builder_.when(less(skipped, static_cast<double>(layout_.rule.kept)), [&] {
        const Index bits = at_most(round + bits_for(layout_.block), layout_.search_bits());
        const Values merged = Halves{load, size, offset_.value(builder_) - skipped, half}.merged(
            skipped, bits, layout_.block);
        for (size_t i = 0; i < own.size(); ++i) own[i].set(merged[i]);
      });
      builder_.barrier();
    });
    return values_of(own);
  }

  void store(const Values& values) {
    const int64_t kept = layout_.rule.kept;
    const int64_t left = kernel_.task().anchor().shape[1];
    const int64_t width = power_of_two_factor(left, power_of_two_factor(kept, layout_.block));
    for (auto run = values.begin(); run != values.end(); run += width) {
      const Index offset = offset_ + (run - values.begin());
      const Index position = piece_ * kept + offset;
      builder_.when(
          has_piece_ & less(builder_, offset, kept) & less(builder_, position, left), [&] {
            const Index first = line_ * left + at_most(position / width, left / width - 1) * width;
            kernel_.store(first, kernel_.apply_tail(first, {run, run + width}));
          });
    }
  }

  FusedKernel& kernel_;
  shader::Builder& builder_;
  SortLayout layout_;
  Index line_;
  Index piece_;
  Index offset_;  ///< Of this thread's block, in its piece
  Value has_piece_;
};

Work count_work(const SortLayout& layout, int64_t threads) {
  constexpr int64_t kSwapInstructions = 3;
  constexpr int64_t kReadInstructions = 10;  // with its comparison
  const int64_t exchanges = layout.block * bits_for(layout.block) * kSwapInstructions;
  const int64_t reads = layout.rounds() * 2 * (layout.search_bits() + layout.block);
  const bool shares = !layout.rule.merges && layout.members() > 1;
  return {.groups = ceil_div(element_count(layout.pieces()) * layout.members(), threads),
          .threads = threads,
          .shared_bytes = shares ? threads * layout.block * 8 : 0,
          .registers = kFewRegisters + 4 * layout.block,
          .instructions = static_cast<double>(
              kSetupInstructions + (layout.rounds() + 2) * exchanges + kReadInstructions * reads),
          .round_trips = static_cast<double>(layout.rule.merges ? layout.search_bits() + 1 : 1),
          .thread_bytes = static_cast<double>(reads * 16),
          .group_bytes = static_cast<double>(threads * layout.block * 16)};
}

}  // namespace

void add_sort_schedules(const Task& task, Schedules& schedules) {
  const int64_t usual_threads = task.thread_counts().front();
  const Shape& lines = task.graph[task.anchor().inputs[0]].shape;
  SortLayout layout{task.anchor().as<graph::Sort>(), lines[0], lines[1]};
  // Sorting larger blocks makes long code, so that is only for devices with few threads.
  const bool has_threads = layout.rule.piece <= 8 * int64_t{task.device.max_threads};
  const int64_t largest = has_threads && !layout.rule.merges ? 8 : 16 * (128 / usual_threads);
  for (layout.block = 4; layout.block <= largest; layout.block *= 2) {
    layout.lanes =
        std::clamp<int64_t>(usual_threads / layout.members(), 1, element_count(layout.pieces()));
    const Work work =
        count_work(layout, layout.rule.merges ? usual_threads : layout.lanes * layout.members());
    if (!fits(work, task.device)) continue;
    schedules.push_back({text("{} x{}", layout.rule.merges ? "merge" : "sort", layout.block), work,
                         [=](FusedKernel& kernel, const Worker& worker) {
                           SortKernel sorter(kernel, worker.group * work.threads + worker.thread,
                                             layout);
                           layout.rule.merges ? sorter.merge() : sorter.sort();
                         }});
  }
}

}  // namespace litejet::kernels
