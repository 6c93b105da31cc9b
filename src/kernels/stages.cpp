#include "kernels/stages.h"

#include <utility>

#include "shader/memory.h"

namespace litejet::kernels {

void Stages::walk(shader::Builder& builder, int64_t iterations,
                  const std::function<void(const Index&, const Put&)>& fetch,
                  const std::function<void(const Get&)>& use) const {
  constexpr int64_t kWords = shader::kWidestAccess / 4;
  const shader::BufferId buffer = builder.add_buffer(shader::BufferKind::Shared, shared_bytes());
  const auto first_word = [&](const Index& iteration, const Index& vector) {
    return (iteration % count * vectors + vector) * kWords;
  };
  const auto tell_copies = [&](shader::Opcode opcode, int64_t still_pending) {
    if (builder.capabilities().async_copy) builder.emit_effect(opcode, {}, still_pending);
  };
  // What cannot be copied asynchronously waits in registers until the stage before has been used.
  std::vector<std::pair<Index, Values>> loaded;
  const auto begin_stage = [&](const Index& iteration) {
    fetch(at_most(iteration, iterations - 1), [&](const Index& vector, Values words) {
      const Index target = first_word(iteration, vector);
      if (!try_copy_async(buffer, target, words)) loaded.emplace_back(target, std::move(words));
    });
    tell_copies(shader::Opcode::CommitCopies, 0);
  };
  const auto complete_stage = [&] {
    for (const auto& [target, words] : std::exchange(loaded, {}))
      store_words(buffer, target, words);
  };

  for (int64_t stage = 0; stage < count - 1; ++stage) {
    begin_stage(stage);
    complete_stage();
  }
  builder.loop(iterations, [&](const Index& iteration) {
    tell_copies(shader::Opcode::AwaitCopies, count - 2);
    builder.barrier();
    begin_stage(iteration + (count - 1));
    use([&](const Index& vector) {
      return load_shared(builder, buffer, first_word(iteration, vector), kWords);
    });
    complete_stage();
  });
  tell_copies(shader::Opcode::AwaitCopies, 0);
}

void share_out(shader::Builder& builder, const Shape& shape,
               const std::function<void(const Index&, const Coordinates&)>& visit) {
  const int64_t threads = builder.thread().range().high + 1;
  for (int64_t first = 0; first < element_count(shape); first += threads) {
    const Index position = builder.thread() + first;
    visit(position, unflatten(position, shape));
  }
}

}  // namespace litejet::kernels
