// Copies between the host's tensors and the host's side of a recording's transfers.
#pragma once

#include "device/device.h"

namespace litejet {

class Staging {
 public:
  /// For tensors that lie within `transfers`.
  Staging(const std::vector<Region>& tensors, const std::vector<Region>& transfers);

  void set_memory(size_t transfer, void* memory) {
    memory_.at(transfer) = static_cast<std::byte*>(memory);
  }
  void copy_from(std::span<const void* const> tensors) const;
  void copy_to(std::span<void* const> tensors) const;

 private:
  struct Place {
    size_t transfer;
    int64_t offset;
    size_t bytes;
  };

  std::vector<Place> places_;
  std::vector<std::byte*> memory_;
};

}  // namespace litejet
