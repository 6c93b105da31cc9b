// Kernels that carry transfers over the bus piece by piece, while the CPU copies other pieces.
// Unlike the driver's copies, they need no call of their own, and overlap with other kernels.
#pragma once

#include <atomic>

#include "base/bulk_copy.h"
#include "device/cleanups.h"
#include "device/cuda/recording.h"
#include "device/staging.h"

namespace litejet::cuda {

inline constexpr int64_t kFerryPieceBytes = kCopyPieceBytes;
inline constexpr int64_t kFerryFlagBytes = 64;  ///< A cache line

Source ferry_source();

/// Pinned memory that lives as long as `cleanups`. `address` is the device's for it.
struct HostBlock {
  HostBlock(const Api& api, int64_t bytes, Cleanups& cleanups);

  std::byte* memory = nullptr;
  Pointer address = 0;
};

enum class Heading : uint8_t { ToDevice, ToHost };

class Ferry {
 public:
  /// Adds its program, and its blocks of pinned memory.
  Ferry(const Session& session, Heading heading, const Commands& commands, Programs& programs,
        std::vector<Pointer>& addresses);
  /// Its context must be current.
  void release() { cleanups_.run(); }

  const std::vector<Dispatch>& dispatches() const { return dispatches_; }
  /// Its transfers are the pieces. Those that are ferried come first.
  const Staging& staging() const { return staging_; }
  size_t pieces() const { return staging_.transfers().size(); }

  /// Before each run.
  void reset() const;
  /// Whoever fills a piece's pinned memory says so, to the other side.
  void mark_filled(size_t piece) const { flags_[piece]->store(1, std::memory_order_release); }
  /// One that kernels write in place is filled before any that is ferried.
  bool is_filled(size_t piece) const {
    return piece >= flags_.size() || flags_[piece]->load(std::memory_order_acquire) != 0;
  }

 private:
  Staging staging_;
  std::vector<Dispatch> dispatches_;
  std::vector<std::atomic<uint32_t>*> flags_;
  Cleanups cleanups_;
};

}  // namespace litejet::cuda
