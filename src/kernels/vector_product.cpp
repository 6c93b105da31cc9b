// Products of a few rows with narrow weights, on matrix units.
//
// The weights take the side of the unit that has 16 rows, so that half as many multiplications do.
// Unless the rows are in shared memory already, the work group first rounds them to halves there,
// once for all its columns.
#include <algorithm>

#include "base/text.h"
#include "kernels/matrix_tiling.h"
#include "shader/memory.h"

namespace litejet::kernels {
namespace {

using matrix::kQuad;
using matrix::kSubgroup;
using matrix::kVectorWords;

constexpr int64_t kChunkDepth = 32;
/// Two work groups must fit a compute unit, so that one loads its weights while the other runs.
constexpr int kOverlappingGroups = 2;
constexpr int64_t kOtherRegisters = 52;
constexpr int64_t kOtherRegistersInChain = 32;

struct VectorTiling {
  int64_t tiles = 1;  ///< Of one subgroup
  int64_t subgroups = 1;
  int64_t split = 1;
  int64_t spread = 1;  ///< Chunks whose weights a thread takes in one load
  int64_t loads = 1;   ///< Of each column, in one iteration
  int64_t iterations = 1;
  bool stages_rows = false;

  int64_t columns() const { return subgroups * tiles * matrix::kTileRows; }
  int64_t own_chunks() const { return iterations * loads * spread; }
  int64_t weight_words() const { return 2 * tiles * loads * kVectorWords; }
  int64_t row_vectors() const { return split * own_chunks() * kQuad; }
  shader::Team team() const { return {subgroups * kSubgroup, split}; }
  Shape groups(const ProductSizes& sizes) const {
    return {sizes.covered_batches, ceil_div(sizes.columns, columns())};
  }
};

class VectorKernel {
 public:
  VectorKernel(FusedKernel& kernel, const Worker& worker, const VectorTiling& tiling)
      : builder_(kernel.builder()),
        sizes_(kernel.task()),
        tiling_(tiling),
        group_(unflatten(worker.group, tiling.groups(sizes_))),
        product_(kernel, group_[0]) {
    product_.watch_rounded_operands();
    const Coordinates at =
        unflatten(worker.thread, Shape{tiling.split, tiling.subgroups, kSubgroup / kQuad, kQuad});
    member_ = at[0];
    first_column_ =
        group_[1] * tiling.columns() + (at[1] * (kSubgroup / kQuad) + at[2]) * (2 * tiling.tiles);
    read_row_ = at_most(at[2], sizes_.covered_rows - 1);
    part_ = at[3];
  }

  void emit() {
    std::vector<Product::Row> rows;
    for (int64_t i = 0; i < std::min<int64_t>(2, sizes_.covered_rows); ++i)
      rows.push_back(product_.row(part_ * 2 + i));
    product_.prefetch_tail(rows, first_column_, 2 * tiling_.tiles);
    if (tiling_.stages_rows) stage_rows();
    // Two sets of sums, so that no multiplication waits for the one before.
    const auto sums = variables(2 * tiling_.tiles * 4, builder_.constant(Scalar::of_float(0)));
    const auto take = [&](const Index& iteration) {
      const int64_t chunks = tiling_.loads * tiling_.spread;
      const Index first = (member_ * tiling_.iterations + iteration) * chunks;
      start_loads(first);
      for (int64_t chunk = 0; chunk < chunks; ++chunk) multiply(first + chunk, sums);
    };
    // Outside the loop, the first loads can start before the rows are known.
    take(0);
    if (tiling_.iterations > 1)
      builder_.loop(tiling_.iterations - 1, [&](const Index& later) { take(later + 1); });
    Values totals;
    for (size_t row = 0; row < rows.size(); ++row) {
      for (size_t i = row; i < sums.size() / 2; i += 2)
        totals.push_back(sums[i].get() + sums[i + sums.size() / 2].get());
    }
    sum_into_first_member(totals, tiling_.team(),
                          [&](const Values& whole) { product_.store(rows, first_column_, whole); });
  }

 private:
  /// A thread's parts of `spread` chunks are consecutive. The order of a sum is free, so each word
  /// takes two weights that lie 16 bits apart, which one mask widens.
  Values vector_at(const Index& chunk, const Index& part,
                   const std::function<Value(const Index&)>& element) const {
    const int64_t spread = tiling_.spread;
    const int64_t apart = spread == 2 && builder_.capabilities().picks_bytes ? 1 : spread;
    const auto [load, within_load] = divmod(chunk, spread);
    const Index first = ((load * kQuad + part) * spread + within_load) * (2 * kVectorWords);
    Values words;
    for (int64_t i = 0; i < kVectorWords; ++i) {
      const Index low = first + (i + i / apart * apart);
      const Value first_half = element(low);
      words.push_back(pack_halves(first_half, element(low + apart)));
    }
    return words;
  }

  Values row_vector(const Index& row, const Index& chunk, const Index& part) const {
    const Product::Row read = product_.row(row);
    return vector_at(chunk, part, [&](const Index& depth) { return product_.left(read, depth); });
  }

  Values weight_vector(int64_t column, const Index& chunk) const {
    return vector_at(chunk, part_, [&](const Index& depth) {
      return product_.weight(first_column_ + column, depth);
    });
  }

  /// Only the loads outlive this, as they alone are used again.
  void start_loads(const Index& first_chunk) const {
    for (int64_t load = 0; load < tiling_.loads; ++load) {
      const Index vector = (first_chunk / tiling_.spread + load) * kQuad + part_;
      for (int64_t column = 0; column < 2 * tiling_.tiles; ++column)
        product_.weight(first_column_ + column, vector * (tiling_.spread * kChunkDepth / kQuad));
    }
  }

  void stage_rows() {
    const Shape shape{sizes_.covered_rows, tiling_.row_vectors() / kQuad, kQuad};
    const int64_t count = element_count(shape);
    staged_ = builder_.add_buffer(shader::BufferKind::Shared, count * shader::kWidestAccess);
    std::vector<std::pair<Index, Values>> vectors;
    for (int64_t first = 0; first < count; first += tiling_.team().lanes * tiling_.split) {
      const Index position = builder_.thread() + first;
      const Coordinates at = unflatten(at_most(position, count - 1), shape);
      vectors.emplace_back(position, row_vector(at[0], at[1], at[2]));
    }
    for (const auto& vector : vectors) {
      builder_.when(less(builder_, vector.first, count), [&] {
        store_words(staged_, at_most(vector.first, count - 1) * kVectorWords, vector.second);
      });
    }
    builder_.barrier();
  }

  void multiply(const Index& chunk, std::span<const shader::Variable> sums) const {
    const Index staged = read_row_ * tiling_.row_vectors() + chunk * kQuad + part_;
    const Values row = tiling_.stages_rows
                           ? load_shared(builder_, staged_, staged * kVectorWords, kVectorWords)
                           : row_vector(read_row_, chunk, part_);
    for (int64_t tile = 0; tile < tiling_.tiles; ++tile) {
      const Values upper = weight_vector(2 * tile, chunk);
      const Values lower = weight_vector(2 * tile + 1, chunk);
      for (size_t word = 0; word < kVectorWords; word += 2) {
        matrix_fma(shader::MatrixType::Half,
                   sums.subspan(word / 2 * (sums.size() / 2) + static_cast<size_t>(tile) * 4, 4),
                   std::array{upper[word], lower[word], upper[word + 1], lower[word + 1]},
                   std::span(row).subspan(word, 2));
      }
    }
  }

  shader::Builder& builder_;
  ProductSizes sizes_;
  const VectorTiling& tiling_;
  Coordinates group_;
  Product product_;
  Index member_;
  Index first_column_;
  Index read_row_;
  Index part_;
  shader::BufferId staged_ = 0;
};

Work count_work(const Task& task, const ProductSizes& sizes, const VectorTiling& tiling) {
  constexpr int64_t kRoundingInstructions = 6;  // for a vector of a float32 row
  constexpr int64_t kMultiplyInstructions = 4;
  constexpr int64_t kStagingInstructions = 4;
  constexpr double kRowLoadsInTrip = 8;
  const int64_t chunks = tiling.own_chunks();
  const int64_t outputs = 2 * tiling.tiles * std::min<int64_t>(2, sizes.covered_rows);
  const int64_t weight_bytes = tiling.iterations * tiling.weight_words() * 4;
  Work work{
      .groups = element_count(tiling.groups(sizes)),
      .threads = tiling.team().lanes * tiling.split,
      .registers = (task.patch ? kOtherRegistersInChain : kOtherRegisters) + tiling.weight_words()};
  const int64_t staged = tiling.stages_rows ? sizes.covered_rows * tiling.row_vectors() : 0;
  work.shared_bytes = round_up(team_shared_bytes(tiling.team(), outputs), shader::kWidestAccess) +
                      staged * shader::kWidestAccess;
  // Two or three instructions widen a word, with the scale of its block.
  const int64_t widening = 2 * kVectorWords * (tiling.spread == 1 ? 0 : tiling.spread / 4 + 2);
  const int64_t rounding = sizes.left_bits > 16 ? kRoundingInstructions : 1;
  work.instructions = static_cast<double>(
      kMatrixSetupInstructions +
      chunks * ((tiling.stages_rows ? 1 : rounding) +
                tiling.tiles * (widening + kMultiplyInstructions)) +
      ceil_div(staged, work.threads) * (rounding + kStagingInstructions) +
      outputs * sizes.storing_instructions() + summing_instructions(tiling.split, outputs));
  work.round_trips = static_cast<double>(tiling.iterations);
  const int64_t row_loads = tiling.stages_rows ? ceil_div(staged, work.threads) : chunks;
  if (!task.patch)
    work.round_trips += static_cast<double>(row_loads * sizes.left_bits) / (16 * kRowLoadsInTrip);
  const int64_t own_row_bytes = chunks * shader::kWidestAccess / 2;
  const int64_t row_bytes = sizes.covered_rows * sizes.depth * sizes.left_bits / 8;
  work.thread_bytes = static_cast<double>(2 * weight_bytes + own_row_bytes);
  work.group_bytes = static_cast<double>(work.threads * weight_bytes + row_bytes);
  return work;
}

/// Completes a tiling with each way of walking the depth.
void add_walks(const Task& task, const ProductSizes& sizes, VectorTiling tiling,
               Schedules& schedules) {
  const int64_t loads = ceil_div(sizes.depth, kChunkDepth * tiling.spread * tiling.split);
  for (const int64_t most : {2, 4, 8}) {
    if (most > 2 && most / 2 >= loads) break;
    tiling.iterations = ceil_div(loads, most);
    tiling.loads = ceil_div(loads, tiling.iterations);
    for (const bool stages_rows : {true, false}) {
      if (stages_rows && (task.patch || task.device.shares_tensors)) continue;
      tiling.stages_rows = stages_rows;
      const Work work = count_work(task, sizes, tiling);
      const int64_t room = task.device.unit.registers / (kOverlappingGroups * work.threads);
      if (!fits(work, task.device) || (!task.patch && work.registers > room)) continue;
      schedules.push_back(
          {text("matrix vector {} subgroups {}x{} loads {}x{}{}", tiling.tiles * matrix::kTileRows,
                tiling.subgroups, tiling.split, tiling.iterations, tiling.loads,
                stages_rows ? " from shared rows" : ""),
           work, [=](FusedKernel& kernel, const Worker& worker) {
             if (!kernel.task().patch) {
               kernel.builder().leave_registers_for(kOverlappingGroups);
               // With the scales of their blocks, and of the tail.
               kernel.builder().prefetch_constants(tiling.weight_words() * 5 / 4 + 4);
             }
             VectorKernel(kernel, worker, tiling).emit();
           }});
    }
  }
}

}  // namespace

void add_vector_product_schedules(const Task& task, Schedules& schedules) {
  const ProductSizes sizes(task);
  // Rounding float32 weights to halves would be most of the work.
  if (!task.device.matrix_tiles || !sizes.is_vector || !task.allows_half_operands() ||
      sizes.weight_bits > 16)
    return;
  const int64_t spread = 16 / sizes.weight_bits;
  for (const int64_t threads : task.patch ? Shape{task.patch->threads} : Shape{128, 256, 512}) {
    for (const int64_t tiles : {1, 2}) {
      for (int64_t split = 1;
           split <= threads / kSubgroup && (split - 1) * kChunkDepth * spread < sizes.depth;
           split *= 2) {
        const VectorTiling tiling{tiles, threads / kSubgroup / split, split, spread};
        add_walks(task, sizes, tiling, schedules);
      }
    }
  }
}

}  // namespace litejet::kernels
