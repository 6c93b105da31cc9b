// Two binaries that are saved as one.
#pragma once

#include <cstring>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"

namespace litejet {

inline Bytes joined(ByteView first, ByteView second) {
  const uint64_t size = first.size();
  Bytes both;
  for (const ByteView part : {ByteView(std::as_bytes(std::span(&size, 1))), first, second})
    both.insert(both.end(), part.begin(), part.end());
  return both;
}

inline std::pair<ByteView, ByteView> split_joined(ByteView both) {
  uint64_t size = 0;
  require(both.size() > sizeof(size), "a program binary is empty");
  std::memcpy(&size, both.data(), sizeof(size));
  const ByteView rest = both.subspan(sizeof(size));
  require(size <= rest.size(), "a program binary is cut short");
  return {rest.first(size), rest.subspan(size)};
}

}  // namespace litejet
