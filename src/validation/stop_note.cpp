#include "validation/stop_note.h"

#include <unistd.h>

#include <cerrno>

namespace litejet::validation {
namespace {

std::mutex in_use;
int note_file = -1;
std::string note_line;
std::array<struct sigaction, NSIG> earlier_actions;

void write_note(int signal) {
  const int interrupted_error = errno;
  [[maybe_unused]] const ssize_t written = write(note_file, note_line.data(), note_line.size());
  sigaction(signal, &earlier_actions[signal], nullptr);
  raise(signal);  // it is blocked until this returns
  errno = interrupted_error;
}

}  // namespace

StopNote::StopNote(int file, std::string line) : only_one_(in_use) {
  note_file = file;
  note_line = std::move(line);
  for (const int signal : kStopSignals) {
    struct sigaction& earlier = earlier_actions[signal];
    sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler == SIG_IGN) continue;
    struct sigaction action{};
    action.sa_handler = write_note;
    action.sa_flags = earlier.sa_flags & (SA_RESTART | SA_ONSTACK);
    sigaction(signal, &action, nullptr);
  }
}

StopNote::~StopNote() {
  for (const int signal : kStopSignals) {
    // The program may have set a handler of its own meanwhile.
    struct sigaction current{};
    sigaction(signal, nullptr, &current);
    if (current.sa_handler == write_note) sigaction(signal, &earlier_actions[signal], nullptr);
  }
}

}  // namespace litejet::validation
