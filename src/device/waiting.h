#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "device/device.h"

namespace litejet {

/// How long `Wait::Auto` spins. Beyond it, the cost of waking up is a small part of a call.
inline constexpr std::chrono::milliseconds kBriefWait(2);

/// Polls for as long as `wait` spins. False if that ends first.
template <typename Condition>
bool spin_until(Wait wait, const Condition& is_done) {
  using std::chrono::steady_clock;
  const steady_clock::time_point end = steady_clock::now() + kBriefWait;
  while (!is_done()) {
    if (wait == Wait::Block || (wait == Wait::Auto && steady_clock::now() > end)) return false;
  }
  return true;
}

/// Then polls between sleeps, for drivers whose own wait may spin.
template <typename Condition>
void wait_until(Wait wait, const Condition& is_done) {
  using std::chrono::steady_clock;
  const steady_clock::time_point start = steady_clock::now();
  for (bool has_ended = spin_until(wait, is_done); !has_ended; has_ended = is_done()) {
    // Sleeping for a share of the time so far bounds both the wake-ups and the delay added.
    std::this_thread::sleep_for(std::max<steady_clock::duration>(
        std::chrono::microseconds(20), (steady_clock::now() - start) / 32));
  }
}

/// A driver's own wait cannot be cut short, so under `Wait::Auto` it is used only after a brief
/// one.
class LastWait {
 public:
  /// Lives as long as a wait.
  class Timer {
   public:
    explicit Timer(LastWait& last) : last_(last) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { last_.was_brief_ = std::chrono::steady_clock::now() - start_ < kBriefWait; }

   private:
    LastWait& last_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  };

  bool allows_spinning(Wait wait) const {
    return wait == Wait::Spin || (wait == Wait::Auto && was_brief_);
  }

 private:
  bool was_brief_ = false;
};

}  // namespace litejet
