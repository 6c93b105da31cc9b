#include "device/diagnosis.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/android.h"

namespace litejet {
namespace {

using Clues = std::vector<std::string>;

/// Those whose names have `part` in them, in order.
std::vector<std::string> files_in(const std::string& folder, std::string_view part) {
  std::vector<std::string> paths;
  std::error_code unreadable;
  for (const auto& file : std::filesystem::directory_iterator(folder, unreadable)) {
    if (contains(file.path().filename().native(), part)) paths.push_back(file.path());
  }
  std::ranges::sort(paths);
  return paths;
}

bool has_nvidia_gpu() { return access("/dev/nvidiactl", F_OK) == 0; }

/// Every GPU but NVIDIA's is reached through a render node.
void check_render_nodes(Clues& clues) {
  const std::vector<std::string> nodes = files_in("/dev/dri", "renderD");
  const auto is_usable = [](const std::string& node) {
    return access(node.c_str(), R_OK | W_OK) == 0;
  };
  if (nodes.empty()) {
    clues.emplace_back("/dev/dri has no render node, so a container needs --device /dev/dri");
  } else if (std::ranges::none_of(nodes, is_usable)) {
    clues.push_back(
        text("this user may not open {}, so must join the group that owns it", nodes.front()));
  }
}

Clues cuda_clues() {
  if (android_build()) return {"Android has none"};
  Clues clues{"it needs NVIDIA's driver for CUDA 12 or later, and an NVRTC no newer than that"};
  if (!has_nvidia_gpu()) {
    clues.emplace_back("there is no /dev/nvidiactl, so a container needs --gpus all");
  } else if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    clues.push_back(text("CUDA_VISIBLE_DEVICES is '{}'", visible));
  } else {
    clues.emplace_back("a container needs 'compute' in NVIDIA_DRIVER_CAPABILITIES");
  }
  return clues;
}

Clues opencl_clues() {
  if (android_build()) {
    return {"an app for Android 12 or later must name libOpenCL.so in <uses-native-library>"};
  }
  Clues clues{"it needs an OpenCL loader and the GPU's OpenCL driver"};
  const char* chosen = std::getenv("OCL_ICD_VENDORS");
  const std::string folder = chosen != nullptr ? chosen : "/etc/OpenCL/vendors";
  if (!folder.ends_with(".icd") && files_in(folder, ".icd").empty()) {
    clues.push_back(text("{} has no ICD file to name a driver", folder));
  }
  if (has_nvidia_gpu()) {
    clues.push_back(text("for NVIDIA, {}/nvidia.icd must hold libnvidia-opencl.so.1", folder));
  } else {
    check_render_nodes(clues);
  }
  return clues;
}

Clues vulkan_clues() {
  Clues clues{"it needs a Vulkan loader and a driver for Vulkan 1.1"};
  if (has_nvidia_gpu()) {
    clues.emplace_back(
        "for NVIDIA, nvidia_icd.json must be in a vulkan/icd.d folder or in VK_DRIVER_FILES, and a "
        "container needs 'graphics' in NVIDIA_DRIVER_CAPABILITIES");
  } else if (!android_build()) {
    check_render_nodes(clues);
  }
  return clues;
}

Clues opengl_clues() {
  Clues clues{"it needs EGL and a driver for OpenGL ES 3.1"};
  if (has_nvidia_gpu()) {
    clues.emplace_back(
        "for NVIDIA, a file in /usr/share/glvnd/egl_vendor.d must name libEGL_nvidia.so.0, and a "
        "container needs 'graphics' in NVIDIA_DRIVER_CAPABILITIES");
  } else if (!android_build()) {
    check_render_nodes(clues);
  }
  return clues;
}

}  // namespace

std::string diagnose(Backend backend) {
  constexpr std::array kFinders{cuda_clues, opencl_clues, vulkan_clues, opengl_clues};
  return join(kFinders.at(static_cast<size_t>(backend))(), "; ");
}

}  // namespace litejet
