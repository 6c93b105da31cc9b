// Convolutions and matrix products, as the one problem that their schedules solve:
// out[batch, row, column] = sum over depth of left[batch, row, depth] * weights[batch, column,
// depth].
#pragma once

#include "kernels/fused_kernel.h"

namespace litejet::kernels {

struct ProductSizes {
  explicit ProductSizes(const Task& task);

  /// For one load of the left operand. A window's needs its tap and its bounds.
  int64_t loading_instructions() const { return is_convolution ? 14 : 3; }
  /// For one result. Bytes are requantized.
  int64_t storing_instructions() const { return of_bytes ? 12 : 4; }

  int64_t batches = 1;          ///< A convolution's groups
  int64_t rows = 1;             ///< Its output pixels
  int64_t covered_batches = 1;  ///< These two are less where the task is a patch
  int64_t covered_rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;
  int64_t run = 1;  ///< Depth is contiguous in memory for this long
  int64_t weight_zero = 0;
  bool of_bytes = false;
  bool is_convolution = false;
  bool is_vector = false;
  int64_t left_bits = 32;  ///< As stored
  int64_t weight_bits = 32;
};

/// What a product's tail costs for each element of its result, the store included.
double tail_instructions(const Task& task);
int64_t tail_bytes_of(const Task& task);

class Product {
 public:
  /// A row of the left operand and of the result. Rows past the end repeat the last.
  struct Row {
    Index index;
    Value exists;
    Coordinates pixel;
  };

  /// The batch, and the rows later, count within what the task covers.
  Product(FusedKernel& kernel, const Index& batch);

  /// Outside a chain.
  Product in_batch(const Index& batch) const;
  /// Where the weights are, if they are constant.
  const std::optional<FusedKernel::Placed>& packed() const { return packed_; }

  Row row(const Index& index) const;
  /// Both are zero past the end of the depth.
  Value left(const Row& row, const Index& depth) const;
  Value weight(const Index& column, const Index& depth) const;

  /// Applies the fused tail to consecutive columns of each row, and stores those that exist.
  void store(const std::vector<Row>& rows, const Index& first_column, const Values& sums) const;
  /// Has `store` raise the alarm for operands that overflow as the schedule rounds them to 16 bits.
  void watch_rounded_operands();
  /// Starts the loads that `store` will need, so that they overlap with the sums.
  void prefetch_tail(const std::vector<Row>& rows, const Index& first_column,
                     int64_t columns) const;

  /// Consecutive columns that exist whole or not at all.
  struct Piece {
    Index first;
    Value has_columns;
    Value exists;  ///< Its row does too
    Values sums;
    Values results;
  };
  std::vector<Piece> apply_tail(const std::vector<Row>& rows, const Index& first_column,
                                const Values& sums) const;

 private:
  const Task& task_;
  const graph::Node& node_;
  ProductSizes sizes_;
  FusedKernel& kernel_;
  Index batch_;
  std::optional<FusedKernel::Placed> packed_;
  bool watches_sums_ = false;
};

}  // namespace litejet::kernels
