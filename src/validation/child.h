// Runs the `litejet` command in a process of its own, which may crash or hang.
#pragma once

#include <functional>
#include <string>

#include "base/bytes.h"

namespace litejet::validation {

/// The command's hidden verb that calls `serve_parent`.
inline constexpr const char* kChildVerb = "child";

struct ChildResult {
  bool timed_out = false;
  bool was_stopped = false;  ///< By a signal that asks for that, which says nothing of its work
  std::string problem;       ///< Empty if it exited well
  std::string answer;
};

ChildResult run_child(const std::string& request, ByteView input, double time_limit_s);

/// In the child: gives the parent what `answer` makes of its input.
void serve_parent(const std::function<std::string(Bytes)>& answer);

}  // namespace litejet::validation
