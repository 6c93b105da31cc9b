#include "device/staging.h"

#include <algorithm>

#include "base/bulk_copy.h"
#include "base/error.h"

namespace litejet {

Staging::Staging(const std::vector<Region>& tensors, const std::vector<Region>& transfers)
    : memory_(transfers.size()) {
  for (const Region& tensor : tensors) {
    const auto holder = std::ranges::find_if(transfers, [&](const Region& transfer) {
      return transfer.block == tensor.block && transfer.offset <= tensor.offset &&
             tensor.end() <= transfer.end();
    });
    require(holder != transfers.end(), "a plan does not transfer one of its tensors");
    places_.push_back({static_cast<size_t>(holder - transfers.begin()),
                       tensor.offset - holder->offset, static_cast<size_t>(tensor.bytes)});
  }
}

void Staging::copy_from(std::span<const void* const> tensors) const {
  for (size_t i = 0; i < places_.size(); ++i) {
    bulk_copy(memory_[places_[i].transfer] + places_[i].offset, tensors[i], places_[i].bytes);
  }
}

void Staging::copy_to(std::span<void* const> tensors) const {
  for (size_t i = 0; i < places_.size(); ++i) {
    bulk_copy(tensors[i], memory_[places_[i].transfer] + places_[i].offset, places_[i].bytes);
  }
}

}  // namespace litejet
