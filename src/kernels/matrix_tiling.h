// How a product is cut up for matrix units.
#pragma once

#include "base/integers.h"
#include "kernels/cost_model.h"
#include "kernels/product.h"
#include "shader/collective.h"

namespace litejet::kernels::matrix {

inline constexpr int64_t kSubgroup = 32;
inline constexpr int64_t kTileRows = 16;
inline constexpr int64_t kTileColumns = 8;
inline constexpr int64_t kQuad = 4;  ///< Threads that share a row or a column, with a vector each
inline constexpr int64_t kVectorWords = 4;
inline constexpr int64_t kChunkBytes = 64;  ///< The depth that a quad covers

struct Tiling {
  int64_t row_tiles = 1;  ///< Of one subgroup
  int64_t column_tiles = 1;
  int64_t row_subgroups = 1;
  int64_t column_subgroups = 1;
  int64_t split = 1;
  int64_t stages = 0;  ///< Of shared memory. With none, operands go straight to registers
  int64_t unroll = 1;  ///< Chunks that a subgroup takes in one iteration
  int64_t iterations = 1;

  int64_t rows() const { return row_subgroups * row_tiles * kTileRows; }
  int64_t columns() const { return column_subgroups * column_tiles * kTileColumns; }
  int64_t stage_vectors() const { return unroll * split * (rows() + columns()) * kQuad; }
  shader::Team team() const { return {row_subgroups * column_subgroups * kSubgroup, split}; }
  Shape groups(const ProductSizes& sizes) const {
    return {sizes.covered_batches, ceil_div(sizes.covered_rows, rows()),
            ceil_div(sizes.columns, columns())};
  }
};

inline int64_t vector_depth(const ProductSizes& sizes) { return sizes.of_bytes ? 16 : 8; }

shader::MatrixType type_of(const Task& task);

using Vectors = std::vector<Values>;

/// The words of one thread's part of a chunk.
Values vector_at(bool of_bytes, const Index& chunk, const Index& part,
                 const std::function<Value(const Index&)>& element);
/// The column whose weights a quad loads for one of a subgroup's tiles.
inline Index column_of(const Index& tile, int64_t tiles, const Index& quad) {
  return (quad / 2 * tiles + tile) * 2 + quad % 2;
}
/// Adds one chunk to the tiles' sums. `left` has two vectors for each row of tiles.
void multiply(shader::MatrixType type, std::span<const shader::Variable> sums, const Vectors& left,
              const Vectors& weights);

/// Row by row, a thread's columns of some tiles.
Values by_row(std::span<const shader::Variable> sums);
/// Multiplies those of some tiles' sums that are of a thread's first or second row.
void scale_row(std::span<const shader::Variable> sums, size_t row, Value factor);

void emit(FusedKernel& kernel, const Worker& worker, const Tiling& tiling);

}  // namespace litejet::kernels::matrix
