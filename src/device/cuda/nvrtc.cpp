#include "device/cuda/nvrtc.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "device/cleanups.h"

namespace litejet::cuda {
namespace {

using Unit = struct OpaqueProgram*;

constexpr int kOldestMajor = 12;

SharedLibrary find_nvrtc(int driver_major) {
  require(driver_major >= kOldestMajor, "the driver supports CUDA {}, and {} is needed",
          driver_major, kOldestMajor);
  std::vector<std::string> paths;
  for (int major = driver_major; major >= kOldestMajor; --major) {
    // NVIDIA's wheels install beside Litejet's own package.
    std::vector<std::string> folders{"", text("{}/../nvidia/cu{}/lib/", own_folder(), major),
                                     own_folder() + "/../nvidia/cuda_nvrtc/lib/"};
    if (const char* home = std::getenv("CUDA_HOME")) {
      folders.insert(folders.end(), {text("{}/lib64/", home), text("{}/lib/", home)});
    }
    folders.emplace_back("/usr/local/cuda/lib64/");
    for (const std::string& folder : folders)
      paths.push_back(text("{}libnvrtc.so.{}", folder, major));
  }
  try {
    return SharedLibrary(paths);
  } catch (const Error& error) {
    fail("NVRTC was not found ({}); install litejet[cuda], or set CUDA_HOME to a toolkit",
         error.what());
  }
}

}  // namespace

Nvrtc::Nvrtc(int driver_major) : library_(find_nvrtc(driver_major)) {
  // NVRTC opens its built-ins by name, which finds them only on the library path or already loaded.
  int major = 0;
  int minor = 0;
  library_.get<int(int*, int*)>("nvrtcVersion")(&major, &minor);
  const std::string folder = library_.path().substr(0, library_.path().rfind('/') + 1);
  if (!folder.empty()) SharedLibrary({text("{}libnvrtc-builtins.so.{}.{}", folder, major, minor)});

  int count = 0;
  library_.get<int(int*)>("nvrtcGetNumSupportedArchs")(&count);
  architectures_.resize(static_cast<size_t>(count));
  library_.get<int(int*)>("nvrtcGetSupportedArchs")(architectures_.data());
}

Bytes Nvrtc::compile(const Source& source, int architecture) const {
  const auto newer = std::ranges::upper_bound(architectures_, architecture);
  require(newer != architectures_.begin(), "this NVRTC is too new for compute capability {}.{}",
          architecture / 10, architecture % 10);
  const bool is_known = *(newer - 1) == architecture;

  Unit unit = nullptr;
  const auto create =
      library_.get<int(Unit*, const char*, const char*, int, void*, void*)>("nvrtcCreateProgram");
  require(create(&unit, source.code.c_str(), source.name.c_str(), 0, nullptr, nullptr) == 0,
          "NVRTC cannot start");
  Cleanups cleanups;
  cleanups.add(
      [&unit, destroy = library_.get<int(Unit*)>("nvrtcDestroyProgram")] { destroy(&unit); });
  const auto fetch = [&](const char* what) {
    size_t size = 0;
    library_.get<int(Unit, size_t*)>(text("nvrtcGet{}Size", what).c_str())(unit, &size);
    Bytes bytes(size);
    library_.get<int(Unit, void*)>(text("nvrtcGet{}", what).c_str())(unit, bytes.data());
    return bytes;
  };

  const std::string target = text("-arch={}_{}", is_known ? "sm" : "compute", *(newer - 1));
  const std::array options{target.c_str(), "-default-device", "-w"};
  const auto compile = library_.get<int(Unit, int, const char* const*)>("nvrtcCompileProgram");
  if (compile(unit, options.size(), options.data()) != 0) {
    fail("NVRTC rejected kernel {}: {}", source.name,
         reinterpret_cast<const char*>(fetch("ProgramLog").data()));
  }
  return fetch(is_known ? "CUBIN" : "PTX");
}

}  // namespace litejet::cuda
