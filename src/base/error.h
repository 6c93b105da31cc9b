#pragma once

#include <stdexcept>

#include "base/text.h"

namespace litejet {

/// A failure whose message is meant for the user. None crosses the C boundary.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> pattern, const Args&... args) {
  throw Error(format_arguments(pattern, fmt::make_format_args(args...)));
}

template <typename... Args>
void require(bool condition, fmt::format_string<const Args&...> pattern, const Args&... args) {
  if (!condition) fail<Args...>(pattern, args...);
}

}  // namespace litejet
