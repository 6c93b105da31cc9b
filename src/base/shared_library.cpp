#include "base/shared_library.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/error.h"

namespace litejet {

SharedLibrary::SharedLibrary(const std::vector<std::string>& paths) {
  std::string reason;
  for (const std::string& path : paths) {
    handle_ = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) {
      path_ = path;
      return;
    }
    if (reason.empty()) reason = dlerror();
  }
  fail("{}", reason);
}

void* SharedLibrary::find(const char* name) const { return dlsym(handle_, name); }

void* SharedLibrary::find_or_throw(const char* name) const {
  void* const symbol = find(name);
  require(symbol != nullptr, "{} is too old: it lacks {}", path_, name);
  return symbol;
}

std::string own_folder() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&own_folder), &info);
  return std::filesystem::path(info.dli_fname).parent_path();
}

}  // namespace litejet
