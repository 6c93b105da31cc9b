#pragma once

#include "base/shared_library.h"
#include "device/device.h"

namespace litejet::cuda {

/// NVIDIA's run-time compiler, from a toolkit or from NVIDIA's Python wheel.
class Nvrtc {
 public:
  /// Finds the newest that a driver of this major version can run the output of.
  explicit Nvrtc(int driver_major);

  /// Machine code, or PTX for a GPU newer than this compiler.
  Bytes compile(const Source& source, int architecture) const;

 private:
  SharedLibrary library_;
  std::vector<int> architectures_;
};

}  // namespace litejet::cuda
