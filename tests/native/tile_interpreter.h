// What the instructions of tiles do, for the interpreter. Its tiles are not swizzled.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "base/bytes.h"
#include "shader/kernel.h"

namespace litejet::shader {

/// The lines that a copy takes. Throws if the view is one that a copy engine would refuse.
Bytes read_tile(const TensorView& view, ByteView buffer, std::span<const int64_t> coordinates);

/// Row by row, the 32 bytes of depth that start at `first`. `panel_lines` is of a transposed tile.
std::vector<double> read_slice(ByteView first, MatrixType type, int64_t rows, int64_t line_bytes,
                               int64_t panel_lines);

/// The squads of one work group. Each has a thread, and one runs at a time, until it must wait.
class Squads {
 public:
  /// Throws the first failure, or if all wait for ever.
  void run(size_t count, const std::function<void(size_t)>& body);

  void barrier();
  void start_signal(const std::byte* signal, int64_t arrivals);
  void arrive(const std::byte* signal, int64_t awaited_bytes);
  /// Its target holds rubbish until the signal is awaited.
  void start_copy(const std::byte* signal, std::span<std::byte> target, Bytes bytes);
  void await(const std::byte* signal, int64_t parity);

 private:
  struct Signal {
    int64_t arrivals = 0;
    int64_t arrived = 0;
    int64_t awaited_bytes = 0;
    int64_t phase = 0;
    std::vector<std::pair<std::span<std::byte>, Bytes>> copies;
  };

  void note_progress();
  void end_phase_if_due(Signal& signal);
  void wait_until(const std::function<bool()>& holds);

  std::mutex running_;
  std::condition_variable_any progress_;
  size_t alive_ = 0;
  size_t progressed_ = 0;
  size_t stuck_ = 0;  ///< Since the last progress
  size_t at_barriers_ = 0;
  size_t count_ = 0;
  std::map<const std::byte*, Signal> signals_;
};

}  // namespace litejet::shader
