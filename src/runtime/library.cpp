// Finds the stock runtime.
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "runtime/interpreter.h"

namespace litejet::runtime {
namespace {

constexpr const char* kLiteRt = "libLiteRt.so";

/// Only Python knows where its packages are. Its first path is the working folder, which is not
/// to be trusted.
constexpr const char* kPrintWheelFolder =
    "python3 -c 'import sys; del sys.path[0]; import importlib.util as u; "
    "print(u.find_spec(\"ai_edge_litert\").submodule_search_locations[0], end=\"/\")' 2>/dev/null";

/// Empty if there is none.
std::string wheel_folder() {
  const std::unique_ptr<FILE, int (*)(FILE*)> python(popen(kPrintWheelFolder, "re"), pclose);
  std::string folder(4096, '\0');
  folder.resize(python ? std::fread(folder.data(), 1, folder.size(), python.get()) : 0);
  return folder;
}

SharedLibrary find_library() {
  const char* const named = std::getenv("LITEJET_RUNTIME");
  const bool is_named = named != nullptr && *named != '\0';
  try {
    SharedLibrary library(is_named ? std::vector<std::string>{named}
                                   : std::vector<std::string>{wheel_folder() + kLiteRt, kLiteRt});
    if (!is_classic(library)) check_litert_version(library);
    return library;
  } catch (const Error& error) {
    fail(
        "no usable runtime: {}; install ai-edge-litert 2.3 or 2.4 with pip, or set "
        "LITEJET_RUNTIME to a libLiteRt.so or libtensorflowlite_c.so",
        error.what());
  }
}

}  // namespace

const SharedLibrary& runtime_library() {
  static const SharedLibrary library = find_library();
  return library;
}

const std::string& runtime_path() { return runtime_library().path(); }

bool can_choose_kernels() { return !is_classic(runtime_library()); }

}  // namespace litejet::runtime
