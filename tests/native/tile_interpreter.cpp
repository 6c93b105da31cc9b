#include "tile_interpreter.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/error.h"
#include "graph/types.h"
#include "shader/tiles.h"

namespace litejet::shader {
namespace {

void check_view(const TensorView& view) {
  const auto strides = std::span(view.byte_strides).subspan(1, static_cast<size_t>(view.rank - 1));
  const auto is_aligned = [](int64_t bytes) { return bytes >= 0 && bytes % kWidestAccess == 0; };
  require(std::ranges::all_of(strides, is_aligned) && is_aligned(view.first_byte) &&
              view.byte_strides[0] == view.element_bytes && view.lines <= kMaxTileLines &&
              (view.line_bytes == 64 || view.line_bytes == 128),
          "no copy engine takes this view");
}

void move_to_next_window(const TensorView& view, std::vector<int64_t>& at) {
  for (size_t axis = 1; axis <= 2; ++axis) {
    const auto& [first, last, step] = view.sweeps.at(axis - 1);
    at[axis] += step;
    if (at[axis] < view.sizes.at(axis) + last) return;
    at[axis] = first;
  }
  ++at[3];
}

}  // namespace

Bytes read_tile(const TensorView& view, ByteView buffer, std::span<const int64_t> coordinates) {
  check_view(view);
  Bytes tile(static_cast<size_t>(view.lines * view.line_bytes));
  std::vector<int64_t> origin(coordinates.begin(), coordinates.end());
  for (int64_t line = 0; line < view.lines; ++line) {
    int64_t first = view.first_byte;
    bool is_inside = true;
    for (size_t axis = 0; std::cmp_less(axis, view.rank); ++axis) {
      const bool has_tap = view.is_windowed() && (axis == 1 || axis == 2);
      const int64_t at = origin[axis] + (has_tap ? origin[axis + 3] : 0);
      is_inside = is_inside && at >= 0 && at < view.sizes.at(axis);
      first += at * view.byte_strides.at(axis);
    }
    if (is_inside) {
      const int64_t bytes =
          std::min(view.line_bytes, (view.sizes[0] - origin[0]) * view.element_bytes);
      require(first + bytes <= std::ssize(buffer), "a tile copy overruns its buffer");
      std::copy_n(buffer.begin() + first, bytes, tile.begin() + line * view.line_bytes);
    }
    if (view.is_windowed()) {
      move_to_next_window(view, origin);
    } else {
      ++origin[1];
    }
  }
  return tile;
}

std::vector<double> read_slice(ByteView first, MatrixType type, int64_t rows, int64_t line_bytes,
                               int64_t panel_lines) {
  const Type bytes = type == MatrixType::SignedBytes ? Type::Int8 : Type::UInt8;
  const Type element = type == MatrixType::Half ? Type::Float16 : bytes;
  const int64_t line = line_bytes / byte_count(element, 1);
  std::vector<double> slice;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t depth = 0; byte_count(element, depth) < kSliceBytes; ++depth) {
      const int64_t position = panel_lines > 0
                                   ? (row / line * panel_lines + depth) * line + row % line
                                   : row * line + depth;
      require(byte_count(element, position) < std::ssize(first), "a tile overruns its buffer");
      slice.push_back(read_element(element, first, position).number());
    }
  }
  return slice;
}

void Squads::run(size_t count, const std::function<void(size_t)>& body) {
  signals_.clear();
  count_ = alive_ = count;
  at_barriers_ = stuck_ = 0;
  std::exception_ptr failure;
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (size_t squad = 0; squad < count; ++squad) {
    threads.emplace_back([&, squad] {
      const std::lock_guard lock(running_);
      try {
        body(squad);
      } catch (...) {
        if (!failure) failure = std::current_exception();
      }
      --alive_;
      note_progress();
    });
  }
  for (std::thread& thread : threads) thread.join();
  if (failure) std::rethrow_exception(failure);
}

void Squads::note_progress() {
  stuck_ = 0;
  ++progressed_;
  progress_.notify_all();
}

void Squads::wait_until(const std::function<bool()>& holds) {
  while (!holds()) {
    require(++stuck_ < alive_, "every squad waits for ever");
    progress_.wait(running_, [&, seen = progressed_] { return progressed_ != seen; });
  }
}

void Squads::barrier() {
  const size_t end = (at_barriers_++ / count_ + 1) * count_;
  note_progress();
  wait_until([&] { return at_barriers_ >= end; });
}

void Squads::start_signal(const std::byte* signal, int64_t arrivals) {
  signals_[signal] = {arrivals};
}

void Squads::end_phase_if_due(Signal& signal) {
  require(signal.arrived <= signal.arrivals, "a signal has too many arrivals");
  if (signal.arrived < signal.arrivals || signal.awaited_bytes != 0) return;
  signal.arrived = 0;
  ++signal.phase;
  note_progress();
}

void Squads::arrive(const std::byte* signal, int64_t awaited_bytes) {
  Signal& state = signals_.at(signal);
  ++state.arrived;
  state.awaited_bytes += awaited_bytes;
  end_phase_if_due(state);
}

void Squads::start_copy(const std::byte* signal, std::span<std::byte> target, Bytes bytes) {
  std::ranges::fill(target, std::byte{0xFF});
  signals_.at(signal).copies.emplace_back(target, std::move(bytes));
  note_progress();
}

void Squads::await(const std::byte* signal, int64_t parity) {
  Signal& state = signals_.at(signal);
  wait_until([&] {
    for (const auto& [target, bytes] : std::exchange(state.copies, {})) {
      std::ranges::copy(bytes, target.begin());
      state.awaited_bytes -= std::ssize(bytes);
      end_phase_if_due(state);
    }
    return state.phase % 2 != parity;
  });
}

}  // namespace litejet::shader
