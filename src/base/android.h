// All that differs on Android. Its functions are looked up at run time, so that this code builds,
// and can be tested, on any Linux.
#pragma once

#include <optional>

#include "base/log.h"
#include "base/shared_library.h"

namespace litejet {

struct AndroidBuild {
  std::string sdk;
  std::string model;
  std::string device;
  std::string manufacturer;
};

/// Empty on any other system.
const std::optional<AndroidBuild>& android_build();

/// OpenCL's library, on whichever system this is. It throws as a SharedLibrary does.
class OpenClLibrary {
 public:
  OpenClLibrary();

  template <typename Function>
  Function* get(const char* name) const {
    return reinterpret_cast<Function*>(find_or_throw(name));
  }

 private:
  void* find_or_throw(const char* name) const;

  SharedLibrary library_;
  void* (*load_pointer_)(const char*) = nullptr;
};

/// Only on Android, where an app's standard error is discarded.
void write_to_logcat(LogLevel level, const std::string& message);

}  // namespace litejet
