#include "kernels/elements.h"

#include <algorithm>

#include "shader/memory.h"

namespace litejet::kernels {

Value load_element(shader::BufferId buffer, Type type, const Index& position, Value guard) {
  const int64_t bits = bits_of(type);
  if (type == Type::Float16) return load_half(buffer, position, guard);
  Values words;
  if (bits < 32) words.push_back(load_field(buffer, position, bits, lowest(type).bits < 0, guard));
  for (int64_t word = 0; word < bits / 32; ++word) {
    words.push_back(load_word(buffer, position * (bits / 32) + word, guard));
  }
  return from_words(words, scalar_type(type));
}

void store_elements(shader::BufferId buffer, Type type, const Index& first, const Values& values) {
  if (type == Type::Float16) {
    store_halves(buffer, first, values);
    return;
  }
  Values words;
  for (const Value value : values) std::ranges::copy(to_words(value), std::back_inserter(words));
  const int64_t bits = bits_of(type);
  if (bits < 32) {
    store_fields(buffer, first, bits, words);
  } else {
    store_words(buffer, first * (bits / 32), words);
  }
}

Value cast_element(Value value, Type type) {
  value = convert(value, scalar_type(type));
  if (type == Type::Float16) return unpack_half(pack_halves(value, value), 0);
  if (value.type() != ScalarType::Int || type == Type::Int32) return value;
  return field(value, 0, bits_of(type), lowest(type).bits < 0);
}

Value last_that_holds(shader::Builder& builder, const Index& bits,
                      const std::function<Value(Value)>& holds) {
  const shader::Variable found(builder.integer(0));
  builder.loop(bits, [&](const Index& done) {
    const Value tried = found.get() + (builder.integer(1) << (bits - done - 1).value(builder));
    found.set(select(holds(tried), tried, found.get()));
  });
  return found.get();
}

std::vector<shader::Variable> variables(int64_t count, Value initial) {
  std::vector<shader::Variable> made;
  while (std::ssize(made) < count) made.emplace_back(initial);
  return made;
}

Values values_of(const std::vector<shader::Variable>& variables) {
  Values values(variables.size());
  std::ranges::transform(variables, values.begin(), &shader::Variable::get);
  return values;
}

}  // namespace litejet::kernels
