// Products on matrix units, in halves or bytes.
//
// The order of a sum is free, so each thread takes 16 consecutive bytes of depth from a row rather
// than the scattered words that the unit expects: one wide load feeds two multiplications. Columns
// are shuffled likewise, so that a thread ends up with consecutive ones.
#include <array>

#include "kernels/matrix_tiling.h"
#include "kernels/stages.h"

namespace litejet::kernels::matrix {
namespace {

class MatrixKernel {
 public:
  MatrixKernel(FusedKernel& kernel, const Worker& worker, const Tiling& tiling)
      : sizes_(kernel.task()),
        tiling_(tiling),
        kernel_(kernel),
        group_(unflatten(worker.group, tiling.groups(sizes_))),
        product_(kernel_, group_[0]) {
    if (!sizes_.of_bytes) product_.watch_rounded_operands();
    const Coordinates at = unflatten(
        worker.thread,
        Shape{tiling.split, tiling.row_subgroups, tiling.column_subgroups, kTileColumns, kQuad});
    member_ = at[0];
    first_row_ = at[1] * tiling.row_tiles * kTileRows + at[3];
    first_tile_ = at[2] * tiling.column_tiles;
    quad_ = at[3];
    part_ = at[4];
  }

  void emit() {
    for (int64_t i = 0; i < 2 * tiling_.row_tiles; ++i) {
      rows_.push_back(product_.row(group_[1] * tiling_.rows() + first_row_ + i * (kTileRows / 2)));
    }
    const int64_t columns = 2 * tiling_.column_tiles;
    const Index first_column =
        group_[2] * tiling_.columns() + first_tile_ * kTileColumns + part_ * columns;
    if (tiling_.row_tiles * tiling_.column_tiles <= 8)
      product_.prefetch_tail(rows_, first_column, columns);
    sums_ =
        variables(tiling_.row_tiles * tiles_with_ones() * 4,
                  builder().constant({sizes_.of_bytes ? ScalarType::Int : ScalarType::Float, 0}));
    if (tiling_.stages == 0) {
      multiply_from_memory();
    } else {
      Stages{tiling_.stages, tiling_.stage_vectors()}.walk(
          builder(), tiling_.iterations, std::bind_front(&MatrixKernel::fetch_stage, this),
          std::bind_front(&MatrixKernel::multiply_stage, this));
    }
    sum_into_first_member(totals(), tiling_.team(),
                          [&](const Values& whole) { product_.store(rows_, first_column, whole); });
  }

 private:
  shader::Builder& builder() { return kernel_.builder(); }

  /// One more tile, of ones, sums the left operand for the weights' zero point.
  int64_t tiles_with_ones() const {
    return tiling_.column_tiles + (sizes_.weight_zero != 0 ? 1 : 0);
  }

  Values left_vector(const Product::Row& row, const Index& chunk, const Index& part) const {
    return vector_at(sizes_.of_bytes, chunk, part,
                     [&](const Index& depth) { return product_.left(row, depth); });
  }

  /// `tile` counts within the work group.
  Values weight_vector(const Index& tile, const Index& quad, const Index& chunk,
                       const Index& part) const {
    const auto [subgroup, own_tile] = divmod(tile, tiling_.column_tiles);
    const Index column = group_[2] * tiling_.columns() +
                         subgroup * (tiling_.column_tiles * kTileColumns) +
                         column_of(own_tile, tiling_.column_tiles, quad);
    return vector_at(sizes_.of_bytes, chunk, part,
                     [&](const Index& depth) { return product_.weight(column, depth); });
  }

  void multiply(const Vectors& left, Vectors weights) {
    weights.resize(static_cast<size_t>(tiles_with_ones()),
                   Values(kVectorWords, builder().integer(0x01010101)));
    matrix::multiply(type_of(kernel_.task()), sums_, left, weights);
  }

  void multiply_from_memory() {
    builder().loop(tiling_.iterations, [&](const Index& iteration) {
      const Index first = (member_ * tiling_.iterations + iteration) * tiling_.unroll;
      // Every load starts before any is waited for. Weights lead: they need no earlier kernel.
      std::vector<Vectors> weights(static_cast<size_t>(tiling_.unroll));
      std::vector<Vectors> left(weights.size());
      for (int64_t chunk = 0; chunk < tiling_.unroll; ++chunk) {
        for (int64_t tile = 0; tile < tiling_.column_tiles; ++tile) {
          weights[static_cast<size_t>(chunk)].push_back(
              weight_vector(first_tile_ + tile, quad_, first + chunk, part_));
        }
      }
      for (int64_t chunk = 0; chunk < tiling_.unroll; ++chunk) {
        for (const Product::Row& row : rows_)
          left[static_cast<size_t>(chunk)].push_back(left_vector(row, first + chunk, part_));
      }
      for (size_t chunk = 0; chunk < left.size(); ++chunk) multiply(left[chunk], weights[chunk]);
    });
  }

  /// A stage holds its weights as [chunk][tile][quad][part] and then its rows as
  /// [chunk][row][part].
  int64_t stage_weight_vectors() const {
    return tiling_.unroll * tiling_.split * tiling_.columns() * kQuad;
  }

  void fetch_stage(const Index& iteration, const Stages::Put& put) {
    const int64_t chunks = tiling_.unroll * tiling_.split;
    const Index first_chunk = iteration * chunks;
    share_out(builder(), {chunks, tiling_.columns() / kTileColumns, kTileColumns, kQuad},
              [&](const Index& vector, const Coordinates& at) {
                put(vector, weight_vector(at[1], at[2], first_chunk + at[0], at[3]));
              });
    share_out(builder(), {chunks, tiling_.rows(), kQuad},
              [&](const Index& vector, const Coordinates& at) {
                const Product::Row row = product_.row(group_[1] * tiling_.rows() + at[1]);
                put(vector + stage_weight_vectors(), left_vector(row, first_chunk + at[0], at[2]));
              });
  }

  void multiply_stage(const Stages::Get& get) {
    const auto vector = [&](const Index& line) { return get(line * kQuad + part_); };
    for (int64_t i = 0; i < tiling_.unroll; ++i) {
      const Index chunk = member_ * tiling_.unroll + i;
      Vectors weights;
      Vectors left;
      for (int64_t tile = 0; tile < tiling_.column_tiles; ++tile) {
        weights.push_back(
            vector(chunk * tiling_.columns() + (first_tile_ + tile) * kTileColumns + quad_));
      }
      for (int64_t row = 0; row < std::ssize(rows_); ++row) {
        left.push_back(vector(chunk * tiling_.rows() + first_row_ + row * (kTileRows / 2) +
                              stage_weight_vectors() / kQuad));
      }
      multiply(left, weights);
    }
  }

  /// Row by row, this thread's consecutive columns.
  Values totals() {
    Values values;
    for (int64_t row = 0; row < std::ssize(rows_); ++row) {
      const auto sum = [&](int64_t column) {
        return sums_[static_cast<size_t>((row / 2 * tiles_with_ones() + column / 2) * 4 +
                                         row % 2 * 2 + column % 2)]
            .get();
      };
      const int64_t columns = 2 * tiling_.column_tiles;
      for (int64_t column = 0; column < columns; ++column) {
        values.push_back(sizes_.weight_zero == 0
                             ? sum(column)
                             : sum(column) - sum(columns) * builder().integer(sizes_.weight_zero));
      }
    }
    return values;
  }

  ProductSizes sizes_;
  Tiling tiling_;
  FusedKernel& kernel_;
  Coordinates group_;
  Product product_;
  Index member_;
  Index first_row_;  ///< Within the work group, as is `first_tile_`
  Index first_tile_;
  Index quad_;
  Index part_;
  std::vector<Product::Row> rows_;
  std::vector<shader::Variable> sums_;
};

}  // namespace

Values vector_at(bool of_bytes, const Index& chunk, const Index& part,
                 const std::function<Value(const Index&)>& element) {
  const int64_t per_word = of_bytes ? 4 : 2;
  const Index first = (chunk * kQuad + part) * (kVectorWords * per_word);
  Values elements;
  while (std::ssize(elements) < kVectorWords * per_word)
    elements.push_back(element(first + std::ssize(elements)));
  Values words;
  for (size_t i = 0; i < elements.size(); i += static_cast<size_t>(per_word)) {
    words.push_back(of_bytes ? pack(std::span(elements).subspan(i, 4))
                             : pack_halves(elements[i], elements[i + 1]));
  }
  return words;
}

void multiply(shader::MatrixType type, std::span<const shader::Variable> sums, const Vectors& left,
              const Vectors& weights) {
  for (size_t word = 0; word < kVectorWords; word += 2) {
    for (size_t i = 0; i < sums.size() / 4; ++i) {
      const Values& upper = left[i / weights.size() * 2];
      const Values& lower = left[i / weights.size() * 2 + 1];
      matrix_fma(type, sums.subspan(i * 4, 4),
                 std::array{upper[word], lower[word], upper[word + 1], lower[word + 1]},
                 std::span(weights[i % weights.size()]).subspan(word, 2));
    }
  }
}

shader::MatrixType type_of(const Task& task) {
  if (task.anchor().type != Type::Int32) return shader::MatrixType::Half;
  const bool is_signed = task.graph[task.anchor().inputs[0]].type == Type::Int8;
  return is_signed ? shader::MatrixType::SignedBytes : shader::MatrixType::UnsignedBytes;
}

Values by_row(std::span<const shader::Variable> sums) {
  Values values;
  for (size_t row = 0; row < 2; ++row) {
    for (size_t column = 0; column < sums.size() / 2; ++column)
      values.push_back(sums[column / 2 * 4 + row * 2 + column % 2].get());
  }
  return values;
}

void scale_row(std::span<const shader::Variable> sums, size_t row, Value factor) {
  for (size_t i = 0; i < sums.size(); ++i) {
    if (i % 4 / 2 == row) sums[i].set(sums[i].get() * factor);
  }
}

void emit(FusedKernel& kernel, const Worker& worker, const Tiling& tiling) {
  MatrixKernel(kernel, worker, tiling).emit();
}

}  // namespace litejet::kernels::matrix
