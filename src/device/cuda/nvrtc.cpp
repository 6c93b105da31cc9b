#include "device/cuda/nvrtc.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "base/error.h"
#include "device/cleanups.h"
#include "device/cuda/signal_calls.h"

namespace litejet::cuda {
namespace {

using Unit = struct OpaqueProgram*;

constexpr int kOldestMajor = 12;
/// The NVRTC that litejet[cuda] installs.
constexpr int kExtrasMajor = 13;
constexpr int kExtrasOldestGpu = 75;

void check(int result, const char* action) {
  constexpr int kOutOfMemory = 1;
  require(result == 0, "NVRTC could not {}: {}error {}", action,
          result == kOutOfMemory ? "out of memory, " : "", result);
}

/// Where a file of NVRTC's may be.
std::vector<std::string> paths_of(const std::string& file, int major) {
  // NVIDIA's wheels install beside Litejet's own package.
  std::vector<std::string> folders{"", text("{}/../nvidia/cu{}/lib/", own_folder(), major),
                                   own_folder() + "/../nvidia/cuda_nvrtc/lib/"};
  if (const char* home = std::getenv("CUDA_HOME")) {
    folders.insert(folders.end(), {text("{}/lib64/", home), text("{}/lib/", home)});
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  for (std::string& folder : folders) folder += file;
  return folders;
}

std::vector<int> architectures_of(const SharedLibrary& nvrtc) {
  int count = 0;
  check(nvrtc.get<int(int*)>("nvrtcGetNumSupportedArchs")(&count), "count its targets");
  std::vector<int> architectures(static_cast<size_t>(count));
  check(nvrtc.get<int(int*)>("nvrtcGetSupportedArchs")(architectures.data()), "list its targets");
  return architectures;
}

SharedLibrary find_nvrtc(int driver_major, int architecture) {
  require(driver_major >= kOldestMajor, "the driver supports CUDA {}, and {} is needed",
          driver_major, kOldestMajor);
  std::vector<std::string> reasons;
  for (int major = driver_major; major >= kOldestMajor; --major) {
    std::optional<SharedLibrary> nvrtc;
    try {
      nvrtc.emplace(paths_of(text("libnvrtc.so.{}", major), major));
    } catch (const Error& error) {
      reasons.emplace_back(error.what());
      continue;
    }
    if (architectures_of(*nvrtc).at(0) <= architecture) return *nvrtc;
    reasons.push_back(text("NVRTC {} is too new for compute capability {}.{}", major,
                           architecture / 10, architecture % 10));
  }
  const bool extra_serves = driver_major >= kExtrasMajor && architecture >= kExtrasOldestGpu;
  fail("NVRTC was not found ({}); install {}, or set CUDA_HOME to a toolkit for CUDA {}",
       join(reasons, "; "), extra_serves ? "litejet[cuda]" : "nvidia-cuda-nvrtc-cu12",
       extra_serves ? kExtrasMajor : kOldestMajor);
}

}  // namespace

Nvrtc::Nvrtc(int driver_major, int architecture)
    : library_(find_nvrtc(driver_major, architecture)) {
  mute_signal_calls(library_);
  const std::vector<int> architectures = architectures_of(library_);
  target_ = *(std::ranges::upper_bound(architectures, architecture) - 1);
  knows_gpu_ = target_ == architecture;

  // NVRTC opens its built-ins by name, which finds them only on the library path or already loaded.
  int major = 0;
  int minor = 0;
  check(library_.get<int(int*, int*)>("nvrtcVersion")(&major, &minor), "tell its version");
  can_leave_out_builtins_ = std::pair(major, minor) >= std::pair(12, 4);
  try {
    SharedLibrary(paths_of(text("libnvrtc-builtins.so.{}.{}", major, minor), major));
  } catch (const Error&) {
    // Whoever loaded NVRTC from elsewhere may have seen to it. If not, compiling says so.
  }
}

Bytes Nvrtc::compile(const Source& source) const {
  Unit unit = nullptr;
  const auto create =
      library_.get<int(Unit*, const char*, const char*, int, void*, void*)>("nvrtcCreateProgram");
  check(create(&unit, source.code.c_str(), source.name.c_str(), 0, nullptr, nullptr), "start");
  Cleanups cleanups;
  cleanups.add(
      [&unit, destroy = library_.get<int(Unit*)>("nvrtcDestroyProgram")] { destroy(&unit); });
  const auto fetch = [&](const char* what) {
    size_t size = 0;
    check(library_.get<int(Unit, size_t*)>(text("nvrtcGet{}Size", what).c_str())(unit, &size),
          "size its output");
    Bytes bytes(size);
    check(library_.get<int(Unit, void*)>(text("nvrtcGet{}", what).c_str())(unit, bytes.data()),
          "give its output");
    return bytes;
  };

  // Tiles need the instructions that only this one architecture has.
  const std::string target = text("-arch={}_{}{}", knows_gpu_ ? "sm" : "compute", target_,
                                  source.views.empty() ? "" : "a");
  std::vector options{target.c_str(), "-default-device", "-w"};
  if (can_leave_out_builtins_) options.push_back("-minimal");
  const auto compile = library_.get<int(Unit, int, const char* const*)>("nvrtcCompileProgram");
  if (const int result = compile(unit, static_cast<int>(options.size()), options.data());
      result != 0) {
    const Bytes log = fetch("ProgramLog");
    fail("NVRTC rejected kernel {} (error {}): {}", source.name, result,
         log.empty() ? "" : reinterpret_cast<const char*>(log.data()));
  }
  return fetch(knows_gpu_ ? "CUBIN" : "PTX");
}

}  // namespace litejet::cuda
