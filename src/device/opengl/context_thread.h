#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "device/device.h"

namespace litejet::opengl {

/// The thread that a GL context stays current on. Any thread can then use the device, and a
/// caller's own context is never touched.
class ContextThread {
 public:
  ContextThread();
  ContextThread(const ContextThread&) = delete;
  ContextThread& operator=(const ContextThread&) = delete;
  ~ContextThread();

  /// Runs a job there, waits for it, and rethrows its failure.
  void call(const std::function<void()>& job, Wait wait = Wait::Block);

 private:
  enum class State : int { Idle, Busy, Stopping };

  void serve();

  std::mutex callers_;
  std::atomic<State> state_ = State::Idle;
  const std::function<void()>* job_ = nullptr;
  Wait wait_ = Wait::Block;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace litejet::opengl
