#include "device/signal_handlers.h"

#include <array>
#include <csignal>
#include <mutex>

namespace litejet {
namespace {

struct SavedHandler {
  int signal;
  bool is_fault;  ///< A driver that runs kernels on the CPU may keep it, if the host has none
  struct sigaction action;
};

std::mutex handlers_mutex;
int handler_keepers = 0;
auto saved_handlers = std::to_array<SavedHandler>({{SIGFPE, true},
                                                   {SIGSEGV, true},
                                                   {SIGBUS, true},
                                                   {SIGILL, true},
                                                   {SIGINT, false},
                                                   {SIGTERM, false},
                                                   {SIGXFSZ, false}});

}  // namespace

SignalHandlersKept::SignalHandlersKept() {
  const std::lock_guard lock(handlers_mutex);
  if (handler_keepers++ > 0) return;
  for (SavedHandler& saved : saved_handlers) sigaction(saved.signal, nullptr, &saved.action);
}

SignalHandlersKept::~SignalHandlersKept() {
  const std::lock_guard lock(handlers_mutex);
  if (--handler_keepers > 0) return;
  for (const SavedHandler& saved : saved_handlers) {
    if (!saved.is_fault || saved.action.sa_handler != SIG_DFL)
      sigaction(saved.signal, &saved.action, nullptr);
  }
}

}  // namespace litejet
