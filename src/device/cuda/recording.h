#pragma once

#include <atomic>
#include <mutex>

#include "device/cuda/api.h"
#include "device/device.h"

namespace litejet::cuda {

/// It is compiled beside the first programs, and saved with all others, so that a start from the
/// cache needs no compiler.
class FerryBinary {
 public:
  bool is_known() const {
    const std::lock_guard lock(mutex_);
    return !bytes_.empty();
  }
  Bytes get() const {
    const std::lock_guard lock(mutex_);
    return bytes_;
  }
  void set(ByteView bytes) {
    const std::lock_guard lock(mutex_);
    bytes_.assign(bytes.begin(), bytes.end());
  }

 private:
  mutable std::mutex mutex_;
  Bytes bytes_;
};

/// An open device, as its programs and recordings see it.
struct Session {
  const Api& api;
  Context context = nullptr;
  int driver_version = 0;
  bool overlaps_kernels = false;
  int64_t cache_bytes = 0;  ///< Of L2
  bool has_loops_in_graphs = false;
  mutable std::atomic<int> waiting_threads = 0;
  FerryBinary ferries;
};

class CudaProgram final : public Program {
 public:
  CudaProgram(const Session& session, const Source& source, Bytes binary);
  ~CudaProgram() override;

  const Bytes& binary() const { return binary_; }
  KernelNodeParams launch() const { return launch_; }
  /// For a launch with these arguments.
  std::vector<TensorMap> tensor_maps(std::span<const Pointer> arguments) const;

 private:
  const Session& session_;
  Bytes binary_;
  std::vector<TensorView> views_;
  Module module_ = nullptr;
  KernelNodeParams launch_;
};

std::shared_ptr<Memory> allocate(const Session& session, int64_t bytes, const void* contents);

/// Records the commands as a CUDA graph, unless they have loops and graphs cannot.
std::unique_ptr<Recording> record(const Session& session, const Commands& commands,
                                  Programs programs);

}  // namespace litejet::cuda
