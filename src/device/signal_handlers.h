#pragma once

namespace litejet {

/// Puts back the host's signal handlers when the last of these in the process ends. A driver may
/// take them as it starts. Under PoCL's, a division by zero in Java gives a number instead of an
/// exception.
class SignalHandlersKept {
 public:
  SignalHandlersKept();
  SignalHandlersKept(const SignalHandlersKept&) = delete;
  SignalHandlersKept& operator=(const SignalHandlersKept&) = delete;
  ~SignalHandlersKept();
};

}  // namespace litejet
