// Tells a process that was asked to stop from one that a driver took down.
#pragma once

#include <array>
#include <csignal>
#include <mutex>
#include <string>

namespace litejet::validation {

inline constexpr std::array kStopSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// While it lives, the first of those signals writes `line` to `file`, and then has the effect that
/// it would have had. A process has one at a time, so another thread's waits.
class StopNote {
 public:
  StopNote(int file, std::string line);
  ~StopNote();

 private:
  std::unique_lock<std::mutex> only_one_;
};

}  // namespace litejet::validation
