#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include "host/abi.h"

namespace litejet::host {

using OwnedIntArray = std::unique_ptr<IntArray, void (*)(void*)>;

/// Allocated as the host does, so that it can be handed over.
template <typename T>
OwnedIntArray make_int_array(const std::vector<T>& values) {
  auto* words = static_cast<int*>(std::malloc((values.size() + 1) * sizeof(int)));
  if (words == nullptr) throw std::bad_alloc();
  words[0] = static_cast<int>(values.size());
  std::ranges::transform(values, words + 1, [](T value) { return static_cast<int>(value); });
  return {reinterpret_cast<IntArray*>(words), std::free};
}

template <typename T = int>
std::vector<T> to_vector(const IntArray* array) {
  if (array == nullptr) return {};
  return {array->items().begin(), array->items().end()};
}

}  // namespace litejet::host
