#include "shader/memory.h"

#include <algorithm>

#include "base/integers.h"

namespace litejet::shader {
namespace {

/// An element's bits, inside a loaded word.
struct Located {
  Value word;
  int64_t first_bit;
};

/// Loads the widest aligned block that holds an element of 8, 16 or 32 bits.
Located locate(BufferId buffer, const Index& element, int64_t bits, Value guard) {
  Builder& builder = guard.builder();
  const int64_t count = element.stride(kWidestAccess * 8 / bits);
  const int64_t bytes = count * bits / 8;
  const auto [block, lane] = divmod(element, count);
  const Range bounds = block.range();
  const bool is_safe = bounds.low >= 0 && (bounds.high + 1) * bytes <= builder.buffer(buffer).bytes;
  Value address = block.value(builder);
  if (!is_safe) address = select(guard, address, builder.integer(0));
  const Value loaded = builder.emit(Opcode::Load, ScalarType::Int, {address}, buffer, bytes);
  const int64_t bit = lane.constant() * bits;
  if (bytes <= 4) return {loaded, bit};
  return {builder.emit(Opcode::Component, ScalarType::Int, {loaded}, bit / 32), bit % 32};
}

/// How many of `available` elements from `first` one aligned access can cover.
int64_t aligned_count(const Index& first, int64_t available, int64_t limit) {
  int64_t count = power_of_two_factor(first.constant(), first.stride(limit));
  while (count > available) count /= 2;
  return count;
}

/// Stores elements of `bits` each, with `pack_word` joining as many as fill a word, or fewer.
void store_packed(BufferId buffer, Index first, int64_t bits, std::span<const Value> values,
                  const std::function<Value(std::span<const Value>)>& pack_word) {
  while (!values.empty()) {
    Builder& builder = values.front().builder();
    const int64_t count = aligned_count(first, std::ssize(values), kWidestAccess * 8 / bits);
    const auto per_word = static_cast<size_t>(std::min(count, 32 / bits));
    Values operands{(first / count).value(builder)};
    for (size_t done = 0; done < static_cast<size_t>(count); done += per_word) {
      operands.push_back(pack_word(values.subspan(done, per_word)));
    }
    builder.emit_effect(Opcode::Store, operands, buffer, count * bits / 8);
    first = first + count;
    values = values.subspan(static_cast<size_t>(count));
  }
}

}  // namespace

Value load_word(BufferId buffer, const Index& word, Value guard) {
  return locate(buffer, word, 32, guard).word;
}

Value load_field(BufferId buffer, const Index& element, int64_t bits, bool is_signed, Value guard) {
  if (bits == 4) {
    const auto [byte, nibble] = divmod(element, 2);
    const auto [word, first_bit] = locate(buffer, byte, 8, guard);
    const Index shift = nibble * 4 + first_bit;
    if (shift.is_constant()) return field(word, shift.constant(), 4, is_signed);
    return field(apply(ScalarOp::ShiftRight, {word, shift.value(guard.builder())}), 0, 4,
                 is_signed);
  }
  const auto [word, first_bit] = locate(buffer, element, bits, guard);
  return field(word, first_bit, bits, is_signed);
}

Value load_half(BufferId buffer, const Index& element, Value guard) {
  const auto [word, first_bit] = locate(buffer, element, 16, guard);
  return unpack_half(word, first_bit / 16);
}

Values load_shared(Builder& builder, BufferId buffer, const Index& first_word, int64_t count) {
  Values words;
  while (std::ssize(words) < count) {
    const Index first = first_word + std::ssize(words);
    const int64_t width = aligned_count(first, count - std::ssize(words), kWidestAccess / 4);
    const Value loaded = builder.emit(Opcode::LoadShared, ScalarType::Int,
                                      {(first / width).value(builder)}, buffer, width * 4);
    for (int64_t word = 0; word < width; ++word) {
      words.push_back(
          width == 1 ? loaded : builder.emit(Opcode::Component, ScalarType::Int, {loaded}, word));
    }
  }
  return words;
}

void store_words(BufferId buffer, const Index& first_word, std::span<const Value> words) {
  store_packed(buffer, first_word, 32, words, [](auto word) { return word[0]; });
}

void store_fields(BufferId buffer, const Index& first, int64_t bits,
                  std::span<const Value> values) {
  store_packed(buffer, first, bits, values, [&](auto fields) {
    if (fields.size() == 1) return fields[0];
    Values padded(fields.begin(), fields.end());
    padded.resize(static_cast<size_t>(32 / bits), fields[0].like(0));
    return pack(padded);
  });
}

void store_halves(BufferId buffer, const Index& first, std::span<const Value> values) {
  store_packed(buffer, first, 16, values,
               [](auto pair) { return pack_halves(pair.front(), pair.back()); });
}

void combine_atomically(ScalarOp op, BufferId buffer, const Index& word, Value value) {
  Builder& builder = value.builder();
  builder.emit_effect(Opcode::Atomic, {word.value(builder), value}, buffer,
                      static_cast<int64_t>(op));
}

bool try_copy_async(BufferId shared, const Index& first_word, std::span<const Value> words) {
  Builder& builder = words.front().builder();
  if (!builder.capabilities().async_copy) return false;
  Values loads;
  Values guards;
  for (Value word : words) {
    Value guard = builder.boolean(true);
    if (word.applies(ScalarOp::Select) && word.operand(2).is(0)) {
      guard = word.operand(0);
      word = word.operand(1);
    }
    if (word.definition().opcode != Opcode::Component || word.definition().a != std::ssize(loads)) {
      return false;
    }
    loads.push_back(word.operand(0));
    guards.push_back(guard);
    if (loads.back() != loads.front() || guard != guards.front()) return false;
  }
  const Value load = loads.front();
  builder.emit_effect(Opcode::CopyAsync,
                      {(first_word / 4).value(builder), load.operand(0), guards.front()}, shared,
                      load.definition().a);
  return true;
}

}  // namespace litejet::shader
