#pragma once

#include <cstdint>
#include <functional>

#include "base/text.h"

namespace litejet {

enum class LogLevel : uint8_t { Error, Warning, Info, Debug };

using LogSink = std::function<void(LogLevel, const std::string&)>;

/// Replaces the process's sink. An empty one restores standard error.
void set_log_sink(LogSink sink);

/// Passes on the messages at or above one delegate's level.
class Log {
 public:
  explicit Log(LogLevel level = LogLevel::Warning) : level_(level) {}

  template <typename... Args>
  void operator()(LogLevel level, fmt::format_string<const Args&...> pattern,
                  const Args&... args) const {
    if (level <= level_) write(level, format_arguments(pattern, fmt::make_format_args(args...)));
  }

 private:
  static void write(LogLevel level, const std::string& message);

  LogLevel level_;
};

}  // namespace litejet
