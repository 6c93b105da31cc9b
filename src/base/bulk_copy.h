#pragma once

#include <cstddef>
#include <functional>
#include <mutex>

namespace litejet {

inline constexpr size_t kCopyPieceBytes = size_t{1} << 15;

/// The pieces of a copy, in order. Other cores start on them if there are enough to repay waking.
class SharedCopy {
 public:
  /// `copy_piece` must not throw.
  SharedCopy(size_t pieces, std::function<void(size_t)> copy_piece);
  SharedCopy(const SharedCopy&) = delete;
  SharedCopy& operator=(const SharedCopy&) = delete;
  ~SharedCopy() { finish(); }

  /// If so, it ends whatever the caller does meanwhile.
  bool has_helpers() const { return helpers_.owns_lock(); }
  void finish();

 private:
  size_t pieces_;
  std::function<void(size_t)> copy_piece_;
  std::unique_lock<std::mutex> helpers_;
};

void bulk_copy(void* to, const void* from, size_t bytes);
/// For a device to read, which is slow on what lies in a core's cache.
void bulk_copy_past_cache(void* to, const void* from, size_t bytes);

}  // namespace litejet
