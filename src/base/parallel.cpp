#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace litejet {

void parallel_for(size_t count, const std::function<void(size_t)>& job) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) job(index);
  };
  const size_t threads = std::min<size_t>(count, std::thread::hardware_concurrency());
  std::vector<std::future<void>> workers;
  for (size_t i = 1; i < threads; ++i) workers.push_back(std::async(std::launch::async, work));
  work();
  for (auto& worker : workers) worker.get();
}

}  // namespace litejet
