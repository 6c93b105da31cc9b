#include "shader/collective.h"

#include <algorithm>

#include "shader/memory.h"

namespace litejet::shader {
namespace {

/// A member reads this many others' values between barriers.
constexpr int64_t kFanIn = 16;

/// Each thread's values, in a shared buffer where neighbouring threads' blocks are adjacent.
class Exchange {
 public:
  Exchange(const Values& values, int64_t threads)
      : builder_(values.front().builder()), type_(values.front().type()), threads_(threads) {
    words_ = std::ssize(values) * std::ssize(to_words(values.front()));
    block_ = words_ % 4 == 0 ? 4 : 1;
    buffer_ = builder_.add_buffer(BufferKind::Shared, threads * words_ * 4);
  }

  void publish(const Values& values) const {
    Values words;
    for (const Value value : values) std::ranges::copy(to_words(value), std::back_inserter(words));
    for (int64_t first = 0; first < words_; first += block_) {
      const auto block =
          std::span(words).subspan(static_cast<size_t>(first), static_cast<size_t>(block_));
      store_words(buffer_, builder_.thread() * block_ + first * threads_, block);
    }
  }

  /// Combines the values of `count` threads that are `span` apart.
  Values combine(ScalarOp op, const Index& first, int64_t span, int64_t count) const {
    Values totals = read(first);
    for (int64_t other = 1; other < count; ++other) {
      const Values theirs = read(first + other * span);
      for (size_t i = 0; i < totals.size(); ++i) totals[i] = apply(op, {totals[i], theirs[i]});
    }
    return totals;
  }

  Values read(const Index& thread) const {
    Values words;
    for (int64_t first = 0; first < words_; first += block_) {
      std::ranges::copy(load_shared(builder_, buffer_, thread * block_ + first * threads_, block_),
                        std::back_inserter(words));
    }
    Values values;
    for (size_t first = 0; first < words.size(); first += type_ == ScalarType::Long ? 2 : 1) {
      values.push_back(from_words(std::span(words).subspan(first), type_));
    }
    return values;
  }

 private:
  Builder& builder_;
  ScalarType type_;
  int64_t threads_;
  int64_t words_;
  int64_t block_;
  BufferId buffer_;
};

/// The threads that exchange values with no barrier.
int64_t threads_in_step(const Builder& builder, Team team) {
  const int64_t subgroup = builder.capabilities().subgroup_size;
  return subgroup % team.lanes == 0 && team.lanes * team.members % subgroup == 0 ? subgroup
                                                                                 : team.lanes;
}

/// Combines the members that share a subgroup. Returns the distance between the threads of a lane
/// that still differ.
int64_t reduce_in_subgroups(ScalarOp op, Values& values, Team team) {
  const int64_t subgroup = threads_in_step(values.front().builder(), team);
  for (int64_t span = team.lanes; span < subgroup; span *= 2) {
    for (Value& value : values) value = apply(op, {value, shuffle(value, span)});
  }
  return subgroup;
}

}  // namespace

Value shuffle(Value value, int64_t mask) {
  Values words = to_words(value);
  for (Value& word : words) word = value.builder().emit(Opcode::Shuffle, word.type(), {word}, mask);
  return from_words(words, value.type());
}

Value over_neighbours(ScalarOp op, Value value, int64_t count) {
  for (int64_t mask = 1; mask < count; mask *= 2) value = binary(op, value, shuffle(value, mask));
  return value;
}

Values reduce_over_team(ScalarOp op, Values values, Team team) {
  Builder& builder = values.front().builder();
  const int64_t threads = team.lanes * team.members;
  int64_t span = reduce_in_subgroups(op, values, team);
  if (span == threads) return values;

  const Exchange exchange(values, threads);
  while (span < threads) {
    const int64_t count = std::min(kFanIn, threads / span);
    exchange.publish(values);
    builder.barrier();
    const Index first =
        builder.thread() / (span * count) * (span * count) + builder.thread() % span;
    values = exchange.combine(op, first, span, count);
    span *= count;
    if (span < threads) builder.barrier();
  }
  return values;
}

Scanned scan_over_team(ScalarOp op, Value identity, const Values& values, Team team) {
  Builder& builder = identity.builder();
  const int64_t threads = team.lanes * team.members;
  Scanned scanned{Values(values.size(), identity), values};
  const auto take_in = [&](const Values& theirs, Value is_earlier) {
    for (size_t i = 0; i < values.size(); ++i) {
      scanned.before[i] = apply(op, {scanned.before[i], select(is_earlier, theirs[i], identity)});
      scanned.total[i] = apply(op, {scanned.total[i], theirs[i]});
    }
  };
  int64_t span = team.lanes;
  for (; span < threads_in_step(builder, team); span *= 2) {
    Values theirs = scanned.total;
    for (Value& value : theirs) value = shuffle(value, span);
    take_in(theirs, less(builder, 0, builder.thread() / span % 2));
  }
  if (span == threads) return scanned;

  const Exchange exchange(values, threads);
  while (span < threads) {
    const int64_t count = std::min(kFanIn, threads / span);
    exchange.publish(scanned.total);
    builder.barrier();
    const Index place = builder.thread() / span % count;
    scanned.total.assign(values.size(), identity);
    for (int64_t other = 0; other < count; ++other)
      take_in(exchange.read(builder.thread() / (span * count) * (span * count) +
                            builder.thread() % span + other * span),
              less(builder, other, place));
    span *= count;
    if (span < threads) builder.barrier();
  }
  return scanned;
}

void sum_into_first_member(Values values, Team team,
                           const std::function<void(const Values&)>& use) {
  Builder& builder = values.front().builder();
  const int64_t threads = team.lanes * team.members;
  const Value is_first = less(builder, builder.thread(), team.lanes);
  const int64_t span = reduce_in_subgroups(ScalarOp::Add, values, team);
  if (span == threads) {
    builder.when(is_first, [&] { use(values); });
    return;
  }
  const Exchange exchange(values, threads);
  exchange.publish(values);
  builder.barrier();
  builder.when(is_first, [&] {
    use(exchange.combine(ScalarOp::Add, builder.thread(), span, threads / span));
  });
}

void matrix_fma(MatrixType type, std::span<const Variable> sums, std::span<const Value> a,
                std::span<const Value> b) {
  Values operands;
  for (const Variable& sum : sums) operands.push_back(sum.handle());
  operands.insert(operands.end(), a.begin(), a.end());
  operands.insert(operands.end(), b.begin(), b.end());
  a.front().builder().emit_effect(Opcode::MatrixFma, operands, static_cast<int64_t>(type));
}

}  // namespace litejet::shader
