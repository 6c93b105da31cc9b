#include "base/bulk_copy.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace litejet {
namespace {

constexpr size_t kFewestSharedPieces = 8;
/// Waking more helpers than these delays the caller, so the rest join only long copies.
constexpr unsigned kFirstHelpers = 5;
constexpr unsigned kMaxHelpers = 8;
constexpr int kPiecesOfLongCopy = 128;
/// Copies come in bursts, and waking takes longer than the gaps in one.
constexpr std::chrono::microseconds kLingering(30);

/// The caller takes pieces too, so a copy never waits for a helper that has not started.
class Helpers {
 public:
  /// Never destroyed: its threads outlive every caller.
  static Helpers& all() {
    static auto* const helpers = new Helpers;
    return *helpers;
  }

  /// Owns nothing if there are none, or another caller has them.
  std::unique_lock<std::mutex> try_start(size_t pieces, const std::function<void(size_t)>& copy) {
    std::unique_lock lock(caller_, std::defer_lock);
    if (count_ == 0 || !lock.try_lock()) return {};
    copy_ = &copy;
    unclaimed_ = unfinished_ = pieces_ = static_cast<int>(pieces);
    unclaimed_.notify_all();
    if (pieces_ >= kPiecesOfLongCopy) {
      ++long_copies_;
      long_copies_.notify_all();
    }
    return lock;
  }

  void finish() {
    copy_pieces();
    while (unfinished_ > 0) std::this_thread::yield();
  }

 private:
  Helpers() {
    for (unsigned i = 0; i < count_; ++i)
      std::thread(i < kFirstHelpers ? &Helpers::help_with_all : &Helpers::help_with_long, this)
          .detach();
  }

  void copy_pieces() {
    for (int left = unclaimed_; left > 0;) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      (*copy_)(static_cast<size_t>(pieces_ - left));
      --unfinished_;
      left = unclaimed_;
    }
  }

  [[noreturn]] void help_with_long() {
    while (true) {
      long_copies_.wait(long_copies_);
      copy_pieces();
    }
  }

  [[noreturn]] void help_with_all() {
    while (true) {
      unclaimed_.wait(0);
      copy_pieces();
      const auto until = std::chrono::steady_clock::now() + kLingering;
      while (unclaimed_ == 0 && std::chrono::steady_clock::now() < until) std::this_thread::yield();
    }
  }

  unsigned count_ = std::min(kMaxHelpers, std::thread::hardware_concurrency() / 2);
  std::mutex caller_;
  const std::function<void(size_t)>* copy_ = nullptr;
  int pieces_ = 0;
  std::atomic<int> unclaimed_ = 0;
  std::atomic<int> unfinished_ = 0;
  std::atomic<unsigned> long_copies_ = 0;
};

void copy_past_cache(std::byte* to, const std::byte* from, size_t bytes) {
  size_t done = 0;
#ifdef __SSE2__
  if (reinterpret_cast<uintptr_t>(to) % sizeof(__m128i) == 0) {
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
    }
    _mm_sfence();
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

template <auto kCopy>
void copy_in_pieces(void* to, const void* from, size_t bytes) {
  const auto copy = [=](size_t first, size_t most) {
    kCopy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
          std::min(most, bytes - first));
  };
  if (bytes < kFewestSharedPieces * kCopyPieceBytes) return copy(0, bytes);
  SharedCopy((bytes - 1) / kCopyPieceBytes + 1, [&](size_t piece) {
    copy(piece * kCopyPieceBytes, kCopyPieceBytes);
  }).finish();
}

}  // namespace

SharedCopy::SharedCopy(size_t pieces, std::function<void(size_t)> copy_piece)
    : pieces_(pieces), copy_piece_(std::move(copy_piece)) {
  if (pieces >= kFewestSharedPieces) helpers_ = Helpers::all().try_start(pieces, copy_piece_);
}

void SharedCopy::finish() {
  const size_t pieces = std::exchange(pieces_, 0);
  if (has_helpers()) {
    Helpers::all().finish();
    helpers_.unlock();
  } else {
    for (size_t piece = 0; piece < pieces; ++piece) copy_piece_(piece);
  }
}

void bulk_copy(void* to, const void* from, size_t bytes) {
  copy_in_pieces<std::memcpy>(to, from, bytes);
}

void bulk_copy_past_cache(void* to, const void* from, size_t bytes) {
  copy_in_pieces<copy_past_cache>(to, from, bytes);
}

}  // namespace litejet
