#include "validation/child.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <optional>
#include <thread>

#include "validation/descriptor.h"
#include "validation/runner.h"
#include "validation/stop_note.h"

namespace litejet::validation {
namespace {

/// Drivers write to standard output too.
constexpr int kAnswerFile = 3;
/// A process that is stuck inside a driver may outlast even SIGKILL.
constexpr double kSecondsToDie = 5;

std::string command_path() {
  const std::filesystem::path folder = std::filesystem::path(delegate_library()).parent_path();
  // In the Python package, and after `cmake --install`.
  for (const char* place : {"bin", LITEJET_BIN_FROM_LIB}) {
    const std::filesystem::path path = folder / place / "litejet";
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  fail("the litejet command is not installed with {}", delegate_library());
}

/// In memory, so that neither side ever waits for the other to read.
Descriptor scratch_file() { return {memfd_create("litejet", MFD_CLOEXEC), "a file in memory"}; }

/// In a process group of its own, so that a driver's compiler can be killed with it.
pid_t spawn(const std::string& request, int input, int log, int answer) {
  const std::string path = command_path();
  const std::array<const char*, 4> arguments{path.c_str(), kChildVerb, request.c_str(), nullptr};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, log, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, answer, kAnswerFile);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawn(&child, path.c_str(), &files, &attributes,
                                const_cast<char* const*>(arguments.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  require(error == 0, "cannot start {}: {}", path, std::strerror(error));
  return child;
}

/// Its status, which reads as success in a program that reaps children by itself.
std::optional<int> wait_for(pid_t child, double seconds) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (std::chrono::duration<double>(Clock::now() - start).count() > seconds) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return status;
}

}  // namespace

ChildResult run_child(const std::string& request, ByteView input, double time_limit_s) {
  const Descriptor input_file = scratch_file();
  const Descriptor log = scratch_file();
  const Descriptor answer = scratch_file();
  input_file.write(input);
  const pid_t child = spawn(request, input_file.number(), log.number(), answer.number());
  const std::optional<int> status = wait_for(child, time_limit_s);
  if (!status) {
    kill(-child, SIGKILL);
    wait_for(child, kSecondsToDie);
    return {.timed_out = true, .problem = text("it took over {} s", time_limit_s)};
  }
  ChildResult result{.answer = answer.read_text()};
  if (*status == 0 && !result.answer.empty()) return result;
  result.was_stopped =
      WIFSIGNALED(*status) && std::ranges::count(kStopSignals, WTERMSIG(*status)) > 0;
  result.problem = WIFSIGNALED(*status)
                       ? text("signal {} ({})", WTERMSIG(*status), strsignal(WTERMSIG(*status)))
                       : text("it exited with {} and no answer", WEXITSTATUS(*status));
  const std::vector<std::string> lines = split(log.read_text(), '\n');
  if (!lines.empty()) result.problem += ", after: " + lines.back().substr(0, 200);
  return result;
}

void serve_parent(const std::function<std::string(Bytes)>& answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  const Descriptor input_file(STDIN_FILENO, "the parent's input");
  Bytes input(input_file.size());
  input_file.read(input, 0);
  Descriptor(kAnswerFile, "the answer").write(bytes_of(answer(std::move(input))));
}

}  // namespace litejet::validation
