// Loads and stores, as wide as their index can be proved to be aligned.
//
// A kernel asks for one element at a time. Neighbours that share an aligned block resolve to the
// same wide load, which the builder emits once. Where `guard` is false, a load reads some valid
// address and its value means nothing.
#pragma once

#include "shader/builder.h"

namespace litejet::shader {

Value load_word(BufferId buffer, const Index& word, Value guard);
/// An integer element of 4, 8 or 16 bits.
Value load_field(BufferId buffer, const Index& element, int64_t bits, bool is_signed, Value guard);
Value load_half(BufferId buffer, const Index& element, Value guard);

/// Consecutive words of a shared buffer, or of an output where this thread has stored them.
Values load_shared(Builder& builder, BufferId buffer, const Index& first_word, int64_t count);

/// These store consecutive elements, to an output or a shared buffer.
void store_words(BufferId buffer, const Index& first_word, std::span<const Value> words);
void store_fields(BufferId buffer, const Index& first, int64_t bits, std::span<const Value> values);
void store_halves(BufferId buffer, const Index& first, std::span<const Value> values);

/// Combines an Int into a word by Add, Min or Max, whatever other threads do to it meanwhile.
void combine_atomically(ScalarOp op, BufferId buffer, const Index& word, Value value);

/// If the four `words` are one wide load, or zeros in its place, and the device copies
/// asynchronously, starts that copy into a shared buffer and returns true.
bool try_copy_async(BufferId shared, const Index& first_word, std::span<const Value> words);

}  // namespace litejet::shader
