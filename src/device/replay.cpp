#include "device/replay.h"

namespace litejet {
namespace {

/// A driver would otherwise queue all the steps of a long loop in memory.
constexpr int64_t kMaxStepsAhead = 256;
/// About half of a frame at 60 Hz, on a phone's GPU.
constexpr double kPieceCycles = 4e6;

size_t count_kernels(const std::vector<Dispatch>& dispatches) {
  size_t count = 0;
  for (const Dispatch& dispatch : dispatches)
    count += dispatch.is_loop() ? count_kernels(dispatch.body) : 1;
  return count;
}

}  // namespace

std::vector<const Dispatch*> kernels_of(const std::vector<Dispatch>& dispatches) {
  std::vector<const Dispatch*> kernels;
  for (const Dispatch& dispatch : dispatches) {
    const auto inner = dispatch.is_loop() ? kernels_of(dispatch.body) : std::vector{&dispatch};
    kernels.insert(kernels.end(), inner.begin(), inner.end());
  }
  return kernels;
}

bool Piece::is_ended_by(const Dispatch& kernel) {
  const bool is_full = cycles_ > 0 && cycles_ + kernel.estimated_cycles > kPieceCycles;
  cycles_ = (is_full ? 0 : cycles_) + kernel.estimated_cycles;
  return is_full;
}

size_t Replayer::replay(const std::vector<Dispatch>& dispatches, size_t kernel, const Call& call) {
  for (const Dispatch& dispatch : dispatches) {
    if (!dispatch.is_loop()) {
      if (piece_.is_ended_by(dispatch)) end_piece();
      launch(kernel++);
      continue;
    }
    for (int64_t step = 0; step < (call.is_rehearsal ? 1 : dispatch.steps); ++step) {
      if (dispatch.is_conditional && !call.is_rehearsal) {
        if (read_first_byte(dispatch.goes_on(), call.wait) == 0) break;
      } else if ((step + 1) % kMaxStepsAhead == 0) {
        read_first_byte(dispatch.counter(), call.wait);
      }
      replay(dispatch.body, kernel, call);
    }
    kernel += count_kernels(dispatch.body);
  }
  return kernel;
}

}  // namespace litejet
