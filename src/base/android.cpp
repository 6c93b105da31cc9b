#include "base/android.h"

#include <dlfcn.h>

#include <array>

#include "base/error.h"

namespace litejet {
namespace {

constexpr size_t kPropertyBytes = 92;  // PROP_VALUE_MAX

std::optional<AndroidBuild> read_build() {
  auto* const get =
      reinterpret_cast<int (*)(const char*, char*)>(dlsym(RTLD_DEFAULT, "__system_property_get"));
  if (get == nullptr) return std::nullopt;
  const auto property = [&](const char* name) {
    std::array<char, kPropertyBytes> value{};
    get(name, value.data());
    return std::string(value.data());
  };
  return AndroidBuild{property("ro.build.version.sdk"), property("ro.product.model"),
                      property("ro.product.device"), property("ro.product.manufacturer")};
}

std::vector<std::string> opencl_libraries() {
  if (!android_build()) return {"libOpenCL.so.1", "libOpenCL.so"};
  // OpenCL is no part of Android, so each vendor puts it where it likes. The archive's manifest
  // names the same libraries.
  return {"libOpenCL.so",     "libOpenCL-pixel.so",
          "libOpenCL-car.so", "/vendor/lib64/libOpenCL.so",
          "libGLES_mali.so",  "/vendor/lib64/egl/libGLES_mali.so",
          "libPVROCL.so"};
}

}  // namespace

const std::optional<AndroidBuild>& android_build() {
  // Never destroyed: a delegate may log while the process exits.
  static const auto* const build = new std::optional(read_build());
  return *build;
}

OpenClLibrary::OpenClLibrary() : library_(opencl_libraries()) {
  // Older Pixels and cars give out the functions only through these two.
  if (library_.path() == "libOpenCL-pixel.so" || library_.path() == "libOpenCL-car.so") {
    if (auto* const enable = reinterpret_cast<void (*)()>(library_.find("enableOpenCL"))) {
      enable();
      load_pointer_ = library_.get<void*(const char*)>("loadOpenCLPointer");
    }
  }
}

void* OpenClLibrary::find_or_throw(const char* name) const {
  if (load_pointer_ == nullptr) return library_.get<void>(name);
  void* const function = load_pointer_(name);
  require(function != nullptr, "{} is too old: it lacks {}", library_.path(), name);
  return function;
}

void write_to_logcat(LogLevel level, const std::string& message) {
  constexpr int kErrorPriority = 6;  // ANDROID_LOG_ERROR; WARN, INFO and DEBUG count down from it
  static auto* const write =
      SharedLibrary({"liblog.so"}).get<int(int, const char*, const char*)>("__android_log_write");
  write(kErrorPriority - static_cast<int>(level), "litejet", message.c_str());
}

}  // namespace litejet
