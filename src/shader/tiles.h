// Tiles: operands that a copy engine brings into shared memory, and that matrix units multiply
// there while the threads go on. Their layout is the device's own. All of this needs
// `tensor_tiles`.
#pragma once

#include "shader/builder.h"

namespace litejet::shader {

/// A squad is four subgroups that multiply together, each for 16 of the rows.
inline constexpr int64_t kSquadThreads = 128;
inline constexpr int64_t kSquadRows = 64;
inline constexpr int64_t kMaxTileLines = 256;
inline constexpr int64_t kSliceBytes = 32;  ///< The depth of one multiplication
inline constexpr int64_t kTileAlignment = 1024;

/// Panels, one after another, each of which one copy fills. A panel holds part of the depth for all
/// rows or, if the tile is transposed, part of the rows for all of the depth.
struct Tile {
  BufferId buffer = 0;
  Index first_byte;
  int64_t line_bytes = 0;
  int64_t lines = 0;  ///< Of a panel
  bool is_transposed = false;

  Tile from_row(const Index& row) const;
};

/// Stages of shared memory that one thread fills in turn, and that squads then read.
class Ring {
 public:
  /// All threads make it, and pass a barrier before they use it.
  Ring(Builder& builder, int64_t stages, int64_t stage_bytes, int64_t reading_squads);

  static int64_t shared_bytes(int64_t stages, int64_t stage_bytes);
  BufferId buffer() const { return buffer_; }
  Index first_byte(const Index& turn) const { return turn % stages_ * stage_bytes_; }

  /// Waits until the turn's stage is free. Copies must then fill all of it.
  void claim(const Index& turn) const;
  void copy(const Index& turn, int64_t offset, int64_t view, const Coordinates& at) const;
  void await_copies(const Index& turn) const;
  /// Every thread of each reading squad calls it.
  void release(const Index& turn) const;
  /// The turns before the first count as released.
  void await_release(const Index& turn) const;

 private:
  /// The place of the signal that a stage is full, or else that it is free.
  Value signal(const Index& turn, bool is_full) const;

  Builder& builder_;
  int64_t stages_;
  int64_t stage_bytes_;
  BufferId buffer_;
};

/// A work group of squads that multiply, and after them a thread that copies.
struct Crew {
  int64_t squads = 1;
  int residents = 1;  ///< Work groups that share a compute unit

  /// The copier is in a whole squad only where that can hand its registers to the others.
  int64_t threads() const;
  /// Of a thread that multiplies.
  int64_t registers(const Capabilities& device) const;
  int64_t max_shared_bytes(const Capabilities& device) const;
  /// The rings must have been made.
  void run(Builder& builder, const std::function<void()>& copy,
           const std::function<void(const Index& squad)>& multiply) const;
};

/// With g = thread / 4 % 8 and t = thread % 4, each four of `sums` are those that `matrix_fma`
/// gives a subgroup, for the next eight columns. They are first set to zero unless `keeps_sums`.
void tile_fma(MatrixType type, std::span<const Variable> sums, const Tile& left, const Tile& right,
              int64_t slice, Value keeps_sums);
/// For a left operand of halves, as `matrix_fma` takes it.
void tile_fma(std::span<const Variable> sums, std::span<const Variable> left, const Tile& right,
              int64_t slice);

/// Starts the multiplications of `body` as one batch. Until it has been awaited, only other batches
/// may touch its variables.
void start_batch(std::span<const Variable> variables, const std::function<void()>& body);
/// Waits for all but the last `pending` batches.
void await_batches(Builder& builder, int64_t pending, std::span<const Variable> freed = {});

}  // namespace litejet::shader
