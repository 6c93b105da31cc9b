// A folder of checksummed entries that any number of processes may share. docs/cache.md has the
// format.
#pragma once

#include <filesystem>
#include <optional>

#include "base/bytes.h"
#include "base/hash.h"

namespace litejet {

class Store {
 public:
  static constexpr uintmax_t kDefaultCapacity = uintmax_t{1} << 30;

  explicit Store(std::filesystem::path folder, uintmax_t capacity = kDefaultCapacity)
      : folder_(std::move(folder)), capacity_(capacity) {}

  /// Nothing, unless the entry is whole, of this version, and written by this user.
  std::optional<SharedBytes> read(const Hash& key) const;

  /// Replaces the entry in one step, and evicts the least recently used beyond the capacity.
  /// Throws the cause if it cannot.
  void write(const Hash& key, ByteView payload) const;

 private:
  std::filesystem::path path_of(const Hash& key) const;
  void make_room(uintmax_t bytes) const;

  std::filesystem::path folder_;
  uintmax_t capacity_;
};

}  // namespace litejet
