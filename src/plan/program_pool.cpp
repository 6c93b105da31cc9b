#include "plan/program_pool.h"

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
  std::vector<Source> missing;
  std::unique_lock lock(live().mutex);
  for (const Source& source : sources) {
    if (!programs.emplace_back(live().programs[key(source)].lock())) missing.push_back(source);
  }
  lock.unlock();

  const Programs compiled = missing.empty() ? Programs() : device_.compile(missing);
  compilations_ += std::ssize(compiled);

  lock.lock();
  auto next = compiled.begin();
  for (size_t i = 0; i < programs.size(); ++i) {
    if (!programs[i]) live().programs[key(sources[i])] = programs[i] = *next++;
  }
  std::erase_if(live().programs, [](const auto& entry) { return entry.second.expired(); });
  return programs;
}

}  // namespace litejet
