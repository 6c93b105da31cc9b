#pragma once

#include "base/shared_library.h"
#include "device/device.h"

namespace litejet::cuda {

/// NVIDIA's run-time compiler, from a toolkit or from NVIDIA's Python wheel.
class Nvrtc {
 public:
  /// Finds the newest that compiles for the GPU, and whose output such a driver can run.
  Nvrtc(int driver_major, int architecture);

  /// Machine code, or PTX for a GPU newer than this compiler.
  Bytes compile(const Source& source) const;

 private:
  SharedLibrary library_;
  int target_ = 0;
  bool knows_gpu_ = false;
  bool can_leave_out_builtins_ =
      false;  ///< Those of textures and the runtime, which slow its start
};

}  // namespace litejet::cuda
