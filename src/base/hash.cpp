#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "base/text.h"

namespace litejet {

Hash& Hash::add_bytes(std::span<const std::byte> bytes) {
  const XXH128_hash_t part = XXH3_128bits(bytes.data(), bytes.size());
  const std::array<uint64_t, 4> chain{low, high, part.low64, part.high64};
  const XXH128_hash_t whole = XXH3_128bits(chain.data(), sizeof(chain));
  low = whole.low64;
  high = whole.high64;
  return *this;
}

std::string Hash::hex() const { return text("{:016x}{:016x}", high, low); }

}  // namespace litejet
