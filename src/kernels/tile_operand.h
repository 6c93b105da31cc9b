// A product's operand, on its way into tiles.
#pragma once

#include "graph/plain_operands.h"
#include "kernels/product.h"
#include "shader/tiles.h"

namespace litejet::kernels {

/// Its rows are the product's rows or, for the weights, its columns.
struct TileOperand {
  /// Nothing if no copy can read it.
  static std::optional<TileOperand> find(const Task& task, size_t position);

  std::optional<graph::PlainOperand> plain;  ///< Unless it is packed weights
  int64_t element_bytes = 2;
  int64_t line_bytes = graph::kLeastLineBytes;
  int64_t consecutive_columns = 2;  ///< Of a thread's sums, if it is the weights

  bool is_transposed() const { return plain && plain->is_transposed; }
  int64_t line() const { return line_bytes / element_bytes; }
  /// The least number of rows, from `rows` up, that a tile can have.
  int64_t tile_rows(int64_t rows) const;
  int64_t slices(int64_t depth) const;
  int64_t lines(int64_t rows, int64_t depth) const;
  int64_t panels(int64_t rows, int64_t depth) const;
  int64_t bytes(int64_t rows, int64_t depth) const {
    return panels(rows, depth) * lines(rows, depth) * line_bytes;
  }
  /// Short lines are copied more slowly.
  double cost_in_bytes(int64_t rows, int64_t depth) const {
    return static_cast<double>(bytes(rows, depth)) *
           (line_bytes > graph::kLeastLineBytes ? 1 : 1.2);
  }
};

/// Copies tiles of one size to one place in the stages of a ring.
class TileCopier {
 public:
  struct Target {
    const shader::Ring& ring;
    int64_t offset = 0;
    int64_t rows = 0;
    int64_t depth = 0;
  };

  /// The kernel must be at the product's task.
  TileCopier(FusedKernel& kernel, const Product& product, TileOperand operand, Target target);

  void copy(const Index& turn, const Index& batch, const Index& row, const Index& depth) const;
  shader::Tile tile(const Index& turn) const;

 private:
  Coordinates coordinates(const Index& batch, const Index& row, const Index& depth) const;

  ProductSizes sizes_;
  TileOperand operand_;
  Target target_;
  int64_t view_ = 0;
};

/// Work groups that stay, and take every so many jobs.
struct Jobs {
  int64_t count = 1;
  int64_t groups = 1;

  Jobs(int64_t all, const shader::Crew& crew, const Capabilities& device);
  int64_t most_of_a_group() const;
  Index count_of(const Index& group) const { return (Index(count - 1) - group) / groups + 1; }
  Index job(const Index& group, const Index& turn) const {
    return at_most(turn * groups + group, count - 1);
  }
};

/// A thread's two rows of a tile that starts at `first`.
std::vector<Product::Row> own_tile_rows(const Product& product, const Index& first,
                                        const Index& thread);

}  // namespace litejet::kernels
