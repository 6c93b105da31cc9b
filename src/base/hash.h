#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace litejet {

/// A 128-bit digest that more data can be chained onto. It guards against accidents, not attacks.
struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;

  Hash& add_bytes(std::span<const std::byte> bytes);
  Hash& add(std::string_view characters) { return add_all(characters); }

  template <typename T>
    requires std::has_unique_object_representations_v<T> && (!std::is_array_v<T>) &&
             (!std::is_pointer_v<T>)
  Hash& add(const T& value) {
    return add_bytes(std::as_bytes(std::span(&value, 1)));
  }

  template <typename Range>
  Hash& add_all(const Range& values) {
    return add_bytes(std::as_bytes(std::span(values.data(), values.size())));
  }

  std::string hex() const;
  auto operator<=>(const Hash&) const = default;
};

}  // namespace litejet
