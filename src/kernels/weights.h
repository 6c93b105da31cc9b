// How weights lie on the device. A layout depends on the weights, the device and the precision
// alone, so that every shape and every schedule reads the same copy.
#pragma once

#include <functional>

#include "base/hash.h"
#include "graph/graph.h"
#include "shader/index.h"

namespace litejet::kernels {

/// Constant bytes that kernels read. Equal keys mean equal bytes.
struct Weights {
  Hash key;
  int64_t bytes = 0;
  std::function<Bytes()> pack;  ///< Needs the model's own bytes to be alive

  bool operator==(const Weights& other) const { return key == other.key; }
};

Weights weights_of(Bytes bytes);

enum class WeightReader : uint8_t {
  Registers,  ///< Reads a few columns at a time
  Matrices,   ///< Reads `kMatrixRunBytes` of one column
  Tiles,  ///< The same. Columns are shuffled, so that each thread's sums are of consecutive ones
};

inline constexpr int64_t kMatrixRunBytes = 64;

/// How many consecutive columns a thread gets the sums of, from a tile of packed weights.
constexpr int64_t consecutive_tile_columns(int64_t columns) { return columns % 32 == 0 ? 8 : 2; }

/// Of [batches, columns, depth]. The depth is cut into runs, and each run has all the columns.
class WeightLayout {
 public:
  WeightLayout(Type type, const Shape& shape, WeightReader reader);
  /// Row-major order.
  WeightLayout(Type type, int64_t size);

  Type type() const { return type_; }
  /// The padding holds zeros.
  int64_t padded_columns() const;
  int64_t padded_depth() const;
  shader::Index position(const shader::Index& batch, const shader::Index& column,
                         const shader::Index& depth) const;
  Weights apply(const graph::Node& constant) const;

 private:
  int64_t size() const;
  Bytes pack(Type given_type, ByteView given) const;

  Type type_;
  int64_t batches_ = 1;
  int64_t columns_ = 1;
  int64_t depth_ = 1;
  int64_t run_ = 1;
  int64_t tile_ = 1;  ///< Columns that one thread is likely to take
  bool is_shuffled_ = false;
};

/// The depth of one column that a single load can hold.
int64_t depth_of_one_load(int64_t bits, bool suits_matrix_units);

}  // namespace litejet::kernels
