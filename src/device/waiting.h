#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "device/device.h"

namespace litejet {

/// Polls until `is_done`. Drivers' own waits either always spin or always sleep.
template <typename Condition>
void wait_until(Wait wait, const Condition& is_done) {
  using std::chrono::steady_clock;
  const steady_clock::time_point start = steady_clock::now();
  while (!is_done()) {
    if (wait == Wait::Spin) continue;
    // Sleeping for a share of the time so far bounds both the wake-ups and the delay added.
    std::this_thread::sleep_for(std::max<steady_clock::duration>(
        std::chrono::microseconds(20), (steady_clock::now() - start) / 16));
  }
}

}  // namespace litejet
