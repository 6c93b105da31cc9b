// A tensor's memory that the host has asked Litejet to keep.
#pragma once

#include <cstdlib>
#include <mutex>

#include "plan/executable.h"

namespace litejet {

/// Its contents are in host memory, on a device, or both, and cross only when the other side needs
/// them. It belongs to no model, and any thread may call.
class ManagedBuffer {
 public:
  /// It starts as zeros. Only the host sees what lies past the tensor's bytes.
  ManagedBuffer(int64_t tensor_bytes, int64_t all_bytes);

  int64_t bytes() const { return bytes_; }
  /// Its contents, in host memory, until the next call that uses it.
  void* lock(bool will_write);
  void clear();

  /// How a call uses it.
  struct Use {
    const std::shared_ptr<Device>& device;
    Traffic& traffic;
    bool is_state = false;  ///< It is likely to go from call to call
  };

  Place place_to_read(const Use& use);
  /// With `is_read`, the call's results must not replace its contents until the call is over.
  Place place_to_write(const Use& use, bool is_read);
  /// For a call that writes only part of it, or that computes nothing for it.
  Place place_on_host(Traffic& traffic);
  /// Call once the results are in that place.
  void note_written(const Place& place);

 private:
  /// Where the program reads or writes it between calls, host memory is the quicker place.
  bool choose_device(const Use& use);
  Place on_device(const Use& use, std::shared_ptr<Memory>& memory);
  void update_host(Traffic& traffic);

  int64_t bytes_;
  size_t all_bytes_;
  std::unique_ptr<void, decltype(&std::free)> allocation_;
  std::byte* host_ = nullptr;

  std::mutex mutex_;
  std::shared_ptr<Device> device_;  ///< Declared before its memory, so that it outlasts that
  std::shared_ptr<Memory> memory_;
  std::shared_ptr<Memory> spare_;  ///< Takes turns with it, where a call both reads and writes
  bool is_host_current_ = true;
  bool is_device_current_ = false;
  bool is_untouched_ = false;  ///< A call has used it, and the program has not since
};

}  // namespace litejet
