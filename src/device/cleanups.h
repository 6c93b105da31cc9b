#pragma once

#include <functional>
#include <vector>

namespace litejet {

/// Releases a driver's objects, last first, also when a constructor throws half-way.
class Cleanups {
 public:
  Cleanups() = default;
  Cleanups(const Cleanups&) = delete;
  Cleanups& operator=(const Cleanups&) = delete;
  ~Cleanups() { run(); }

  void add(std::function<void()> cleanup) { cleanups_.push_back(std::move(cleanup)); }

  void run() {
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  }

 private:
  std::vector<std::function<void()>> cleanups_;
};

}  // namespace litejet
