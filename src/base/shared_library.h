#pragma once

#include <string>
#include <vector>

namespace litejet {

/// A library loaded at run time. It is never unloaded: drivers keep threads and exit handlers.
class SharedLibrary {
 public:
  /// Opens the first of `paths` that loads, or throws the loader's reason for the first.
  explicit SharedLibrary(const std::vector<std::string>& paths);

  const std::string& path() const { return path_; }
  void* handle() const { return handle_; }

  /// Null if the library lacks the symbol.
  void* find(const char* name) const;

  template <typename Function>
  Function* get(const char* name) const {
    return reinterpret_cast<Function*>(find_or_throw(name));
  }

 private:
  void* find_or_throw(const char* name) const;

  void* handle_ = nullptr;
  std::string path_;
};

/// The folder that holds Litejet's own library.
std::string own_folder();

}  // namespace litejet
