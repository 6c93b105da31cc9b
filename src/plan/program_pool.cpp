#include "plan/program_pool.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace litejet {
namespace {

struct LivePrograms {
  std::mutex mutex;
  std::map<std::pair<const Device*, Hash>, std::weak_ptr<Program>> programs;
};

LivePrograms& live() {
  // Never destroyed: a delegate may still be in use while the process exits.
  static auto* const programs = new LivePrograms;
  return *programs;
}

}  // namespace

Programs ProgramPool::compile(std::span<const Source> sources) {
  const auto key = [&](const Source& source) {
    return std::pair<const Device*, Hash>(&device_, Hash().add(source.code));
  };
  Programs programs;
  std::vector<size_t> missing;
  std::unique_lock lock(live().mutex);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!programs.emplace_back(live().programs[key(sources[i])].lock())) missing.push_back(i);
  }
  lock.unlock();

  // The longest go first, so that none of them runs on alone when the other cores are done.
  std::ranges::stable_sort(missing, std::greater(),
                           [&](size_t i) { return sources[i].code.size(); });
  std::vector<Source> queue(missing.size());
  std::ranges::transform(missing, queue.begin(), [&](size_t i) { return sources[i]; });
  const Programs compiled = queue.empty() ? Programs() : device_.compile(queue);
  compilations_ += std::ssize(compiled);

  lock.lock();
  for (size_t i = 0; i < missing.size(); ++i)
    live().programs[key(queue[i])] = programs[missing[i]] = compiled[i];
  std::erase_if(live().programs, [](const auto& entry) { return entry.second.expired(); });
  return programs;
}

}  // namespace litejet
