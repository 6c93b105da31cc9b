// A folder of checksummed entries that any number of processes may share. docs/cache.md has the
// format.
#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "base/bytes.h"
#include "base/hash.h"

namespace litejet {

class Store {
 public:
  enum class Kind : uint8_t { Plan, Weights };

  static constexpr uintmax_t kCapacity = uintmax_t{1} << 30;

  explicit Store(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Nothing, unless the file is whole, of this version, and written by this user.
  std::optional<SharedBytes> read_plan(const Hash& key) const;
  /// False unless all that holds, and it is exactly as long as `place`.
  bool read_weights(const Hash& key, std::span<std::byte> place) const;

  /// Creates the folder, and evicts the least recently used until a plan of this size fits. The
  /// weights in `spared` neither go nor count. This and `write` throw the cause of a failure.
  void make_room(uintmax_t payload_bytes, const std::set<Hash>& spared) const;
  /// Replaces the file in one step.
  void write(Kind kind, const Hash& key, ByteView payload) const;

 private:
  std::filesystem::path path_of(Kind kind, const Hash& key) const;

  std::filesystem::path folder_;
};

}  // namespace litejet
