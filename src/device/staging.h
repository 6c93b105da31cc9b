// Copies between the host's tensors and the host's side of a recording's transfers.
#pragma once

#include "device/device.h"

namespace litejet {

/// Cuts long transfers up, so that one piece crosses the bus while the CPU copies the next.
std::vector<Region> in_pieces(const std::vector<Region>& transfers);

class Staging {
 public:
  /// For tensors that `transfers` cover.
  Staging(const std::vector<Region>& tensors, std::vector<Region> transfers);

  const std::vector<Region>& transfers() const { return transfers_; }
  void* memory(size_t transfer) const { return memory_.at(transfer); }
  void set_memory(size_t transfer, void* memory) {
    memory_.at(transfer) = static_cast<std::byte*>(memory);
  }

  /// Fills each transfer's memory, and then has it `start`.
  template <typename Start>
  void upload(std::span<const void* const> tensors, const Start& start) const {
    for (size_t i = 0; i < transfers_.size(); ++i) {
      copy_from(tensors, i);
      start(i);
    }
  }

  /// Empties each transfer's memory while the next is on its way. `finish` waits for all that has
  /// been started, and is called at least once. If it gives false, so does this, with nothing
  /// copied.
  template <typename Start, typename Finish>
  bool download(std::span<void* const> tensors, const Start& start, const Finish& finish) const {
    if (transfers_.empty()) return finish();
    for (size_t i = 0; i <= transfers_.size(); ++i) {
      if (i < transfers_.size()) start(i);
      if (i > 0) copy_to(tensors, i - 1);
      if (i < transfers_.size() && !finish()) return false;
    }
    return true;
  }

  void copy_from(std::span<const void* const> tensors, size_t transfer) const;
  void copy_to(std::span<void* const> tensors, size_t transfer) const;

 private:
  /// What a tensor and a transfer have in common.
  struct Overlap {
    size_t tensor;
    int64_t tensor_offset;
    int64_t transfer_offset;
    size_t bytes;
  };

  std::vector<Region> transfers_;
  std::vector<std::vector<Overlap>> overlaps_;  ///< Of each transfer
  std::vector<std::byte*> memory_;
};

}  // namespace litejet
