#include "device/opengl/context_thread.h"

#include <chrono>
#include <utility>

#include "device/waiting.h"

namespace litejet::opengl {
namespace {

/// After a spinning caller's job, the next is likely to follow before a wake-up would pay.
constexpr std::chrono::microseconds kLinger(300);

}  // namespace

ContextThread::ContextThread() : thread_([this] { serve(); }) {}

ContextThread::~ContextThread() {
  state_ = State::Stopping;
  state_.notify_all();
  thread_.join();
}

void ContextThread::call(const std::function<void()>& job, Wait wait) {
  if (std::this_thread::get_id() == thread_.get_id()) {
    job();
    return;
  }
  const std::lock_guard lock(callers_);
  job_ = &job;
  wait_ = wait;
  state_ = State::Busy;
  state_.notify_all();
  if (!spin_until(wait, [&] { return state_ != State::Busy; })) state_.wait(State::Busy);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ContextThread::serve() {
  while (true) {
    state_.wait(State::Idle);
    if (state_ == State::Stopping) return;
    try {
      (*job_)();
    } catch (...) {
      failure_ = std::current_exception();
    }
    const bool lingers = wait_ != Wait::Block;
    state_ = State::Idle;
    state_.notify_all();
    const auto until = std::chrono::steady_clock::now() + kLinger;
    while (lingers && state_ == State::Idle && std::chrono::steady_clock::now() < until) {
    }
  }
}

}  // namespace litejet::opengl
