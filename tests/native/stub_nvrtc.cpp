// Passes for NVRTC 12, beside the stub of the driver. What it compiles is one byte.
#include <algorithm>
#include <array>
#include <cstddef>

namespace {

constexpr std::array kArchitectures{50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90};

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = 12;
  *minor = 0;
  return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = kArchitectures.size();
  return 0;
}

int nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(kArchitectures, architectures);
  return 0;
}

int nvrtcGetCUBINSize(void* /*program*/, size_t* size) {
  *size = 1;
  return 0;
}

int nvrtcCreateProgram() { return 0; }
int nvrtcCompileProgram() { return 0; }
int nvrtcGetCUBIN() { return 0; }
int nvrtcDestroyProgram() { return 0; }

}  // extern "C"
