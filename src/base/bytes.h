#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace litejet {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

/// Immutable bytes, with a share in whatever owns them.
struct SharedBytes {
  ByteView view;
  std::shared_ptr<const void> owner;  ///< Null for the model's own bytes, which outlive us.

  static SharedBytes take(Bytes bytes) {
    auto owned = std::make_shared<const Bytes>(std::move(bytes));
    return {*owned, owned};
  }
};

}  // namespace litejet
