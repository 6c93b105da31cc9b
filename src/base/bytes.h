#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace litejet {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

inline ByteView bytes_of(std::string_view characters) {
  return std::as_bytes(std::span(characters));
}

inline std::string_view characters_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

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
