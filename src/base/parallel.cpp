#include "base/parallel.h"

#include <atomic>
#include <future>
#include <thread>

namespace litejet {

void parallel_for(size_t count, const std::function<void(size_t)>& job) {
  std::atomic<size_t> next = 0;
  // Each thread starts the next only while jobs are left, so short ones start few.
  const std::function<void(size_t)> work = [&](size_t cores) {
    std::future<void> other;
    if (cores > 1 && next + 1 < count) other = std::async(std::launch::async, work, cores - 1);
    for (size_t index = next++; index < count; index = next++) job(index);
    if (other.valid()) other.get();
  };
  work(std::thread::hardware_concurrency());
}

}  // namespace litejet
