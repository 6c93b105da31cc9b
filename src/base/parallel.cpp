#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace litejet {
namespace {

struct Batch {
  size_t count;
  const std::function<void(size_t)>& job;
  std::fenv_t float_modes{};  ///< The caller's, so that no result depends on who computed it
  std::atomic<size_t> next = 1;
  int workers = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure{};

  bool has_jobs_left() const { return next < count; }

  void work_from(size_t first) {
    try {
      for (size_t index = first; index < count; index = next++) job(index);
    } catch (...) {
      next = count;
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  }
};

/// Its threads stay, since NVIDIA's Vulkan driver never frees what it keeps for one that called it.
/// The caller takes jobs too, so a batch never waits for a worker to come free.
class Workers {
 public:
  /// Never destroyed: its threads outlive every caller.
  static Workers& all() {
    static auto* const workers = new Workers;
    return *workers;
  }

  void run(Batch& batch) {
    std::unique_lock lock(mutex_);
    for (; threads_ < std::min(batch.count, cores_ - 1); ++threads_)
      std::thread(&Workers::serve, this).detach();
    batches_.push_back(&batch);
    lock.unlock();
    posted_.notify_one();
    batch.work_from(0);
    lock.lock();
    std::erase(batches_, &batch);
    left_.wait(lock, [&] { return batch.workers == 0; });
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      const auto open = std::ranges::find_if(batches_, &Batch::has_jobs_left);
      if (open == batches_.end()) {
        posted_.wait(lock);
        continue;
      }
      Batch& batch = **open;
      ++batch.workers;
      lock.unlock();
      // Each worker wakes the next only while jobs are left, so short ones wake few.
      posted_.notify_one();
      std::fesetenv(&batch.float_modes);
      batch.work_from(batch.next++);
      lock.lock();
      if (--batch.workers == 0) left_.notify_all();
    }
  }

  size_t cores_ = std::max(std::thread::hardware_concurrency(), 1U);
  size_t threads_ = 0;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::vector<Batch*> batches_;
};

}  // namespace

void parallel_for(size_t count, const std::function<void(size_t)>& job) {
  if (count == 0) return;
  if (count == 1) return job(0);
  Batch batch{count, job};
  std::fegetenv(&batch.float_modes);
  Workers::all().run(batch);
  if (batch.failure) std::rethrow_exception(batch.failure);
}

}  // namespace litejet
