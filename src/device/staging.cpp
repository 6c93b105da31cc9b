#include "device/staging.h"

#include <algorithm>

#include "base/bulk_copy.h"
#include "base/error.h"
#include "base/integers.h"

namespace litejet {

std::vector<Region> in_pieces(const std::vector<Region>& transfers) {
  constexpr int64_t kLeastBytes = 1 << 20;
  constexpr int64_t kMaxPieces = 4;
  constexpr int64_t kPage = 4096;
  std::vector<Region> pieces;
  for (const Region& whole : transfers) {
    const int64_t count = std::clamp<int64_t>(whole.bytes / kLeastBytes, 1, kMaxPieces);
    const int64_t step = round_up(ceil_div(whole.bytes, count), kPage);
    for (int64_t offset = 0; offset < whole.bytes; offset += step)
      pieces.push_back({whole.block, whole.offset + offset, std::min(step, whole.bytes - offset)});
  }
  return pieces;
}

Staging::Staging(const std::vector<Region>& tensors, std::vector<Region> transfers)
    : transfers_(std::move(transfers)), overlaps_(transfers_.size()), memory_(transfers_.size()) {
  for (size_t tensor = 0; tensor < tensors.size(); ++tensor) {
    const Region& region = tensors[tensor];
    int64_t covered = 0;
    for (size_t i = 0; i < transfers_.size(); ++i) {
      const int64_t first = std::max(region.offset, transfers_[i].offset);
      const int64_t bytes = std::min(region.end(), transfers_[i].end()) - first;
      if (transfers_[i].block != region.block || bytes <= 0) continue;
      overlaps_[i].push_back({tensor, first - region.offset, first - transfers_[i].offset,
                              static_cast<size_t>(bytes)});
      covered += bytes;
    }
    require(covered == region.bytes, "a plan does not transfer one of its tensors");
  }
}

void Staging::copy_from(std::span<const void* const> tensors, size_t transfer) const {
  for (const auto& [tensor, tensor_offset, transfer_offset, bytes] : overlaps_[transfer]) {
    bulk_copy_past_cache(memory_[transfer] + transfer_offset,
                         static_cast<const std::byte*>(tensors[tensor]) + tensor_offset, bytes);
  }
}

void Staging::copy_to(std::span<void* const> tensors, size_t transfer) const {
  for (const auto& [tensor, tensor_offset, transfer_offset, bytes] : overlaps_[transfer]) {
    bulk_copy(static_cast<std::byte*>(tensors[tensor]) + tensor_offset,
              memory_[transfer] + transfer_offset, bytes);
  }
}

}  // namespace litejet
