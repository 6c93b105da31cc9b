// Large products in float32. Operands pass through shared memory, and each thread keeps so many
// sums that nearly all its instructions are multiplications.
#include "base/integers.h"
#include "base/text.h"
#include "kernels/product.h"
#include "kernels/stages.h"

namespace litejet::kernels {
namespace {

constexpr int64_t kVectorFloats = 4;
/// A subgroup's threads lie in this many rows and columns, so that few vectors feed them all.
constexpr int64_t kRowLanes = 4;
constexpr int64_t kColumnLanes = 8;
/// What a read of shared memory takes from the multiplications.
constexpr int64_t kReadIssues = 6;

struct StagedTiling {
  int64_t own_rows = 8;  ///< Of one thread
  int64_t own_columns = 8;
  int64_t row_threads = 16;
  int64_t column_threads = 16;
  int64_t vectors = 4;  ///< The depth of a stage
  int64_t stage_count = 2;

  int64_t rows() const { return own_rows * row_threads; }
  int64_t columns() const { return own_columns * column_threads; }
  int64_t threads() const { return row_threads * column_threads; }
  /// Rows are a vector longer than their depth, so that neighbours start in different banks.
  Index row_vector(const Index& row, const Index& vector) const {
    return row * (vectors + 1) + vector + vectors * columns();
  }
  Stages stages() const { return {stage_count, row_vector(rows(), 0).constant()}; }
  int64_t iterations(const ProductSizes& sizes) const {
    return ceil_div(sizes.depth, vectors * kVectorFloats);
  }
  Shape groups(const ProductSizes& sizes) const {
    return {sizes.batches, ceil_div(sizes.rows, rows()), ceil_div(sizes.columns, columns())};
  }
};

class StagedKernel {
 public:
  StagedKernel(FusedKernel& kernel, const Worker& worker, const StagedTiling& tiling)
      : builder_(kernel.builder()),
        sizes_(kernel.task()),
        tiling_(tiling),
        group_(unflatten(worker.group, tiling.groups(sizes_))),
        product_(kernel, group_[0]),
        sums_(variables(tiling.own_rows * tiling.own_columns,
                        builder_.constant(Scalar::of_float(0)))) {
    const Coordinates at = unflatten(
        worker.thread, Shape{tiling.row_threads / kRowLanes, tiling.column_threads / kColumnLanes,
                             kRowLanes, kColumnLanes});
    row_thread_ = at[0] * kRowLanes + at[2];
    column_thread_ = at[1] * kColumnLanes + at[3];
  }

  void emit() {
    tiling_.stages().walk(builder_, tiling_.iterations(sizes_),
                          std::bind_front(&StagedKernel::fetch, this),
                          std::bind_front(&StagedKernel::multiply, this));
    std::vector<Product::Row> rows;
    for (int64_t i = 0; i < tiling_.own_rows; ++i)
      rows.push_back(product_.row(group_[1] * tiling_.rows() + own_row(i)));
    for (int64_t first = 0; first < tiling_.own_columns; first += kVectorFloats) {
      Values piece;
      for (int64_t i = 0; i < tiling_.own_rows * kVectorFloats; ++i)
        piece.push_back(sum(i / kVectorFloats, first + i % kVectorFloats).get());
      product_.store(rows, column(first, column_thread_), piece);
    }
  }

 private:
  const shader::Variable& sum(int64_t row, int64_t column) const {
    return sums_[static_cast<size_t>(row * tiling_.own_columns + column)];
  }
  Index own_row(int64_t which) const { return row_thread_ + which * tiling_.row_threads; }

  /// A thread's columns come in fours, and neighbouring threads' fours are adjacent.
  Index column(const Index& which, const Index& thread) const {
    const auto [piece, within_piece] = divmod(which, kVectorFloats);
    return group_[2] * tiling_.columns() +
           (piece * tiling_.column_threads + thread) * kVectorFloats + within_piece;
  }

  void fetch(const Index& iteration, const Stages::Put& put) const {
    const auto words = [&](const Index& vector, const auto& element) {
      Values all;
      for (int64_t i = 0; i < kVectorFloats; ++i)
        all.push_back(
            to_words(element((iteration * tiling_.vectors + vector) * kVectorFloats + i))[0]);
      return all;
    };
    share_out(builder_, {tiling_.vectors, tiling_.own_columns, tiling_.column_threads},
              [&](const Index& position, const Coordinates& at) {
                const Index which = column(at[1], at[2]);
                put(position, words(at[0], [&](const Index& depth) {
                      return product_.weight(which, depth);
                    }));
              });
    share_out(builder_, {tiling_.rows(), tiling_.vectors},
              [&](const Index& /*position*/, const Coordinates& at) {
                const Product::Row row = product_.row(group_[1] * tiling_.rows() + at[0]);
                put(tiling_.row_vector(at[0], at[1]),
                    words(at[1], [&](const Index& depth) { return product_.left(row, depth); }));
              });
  }

  void multiply(const Stages::Get& get) const {
    for (int64_t vector = 0; vector < tiling_.vectors; ++vector) {
      std::vector<Values> left;
      for (int64_t row = 0; row < tiling_.own_rows; ++row)
        left.push_back(get(tiling_.row_vector(own_row(row), vector)));
      for (int64_t column = 0; column < tiling_.own_columns; ++column) {
        const Values weights =
            get(column_thread_ + (vector * tiling_.own_columns + column) * tiling_.column_threads);
        for (size_t depth = 0; depth < weights.size(); ++depth) {
          const Value weight = bitcast(weights[depth], ScalarType::Float);
          for (int64_t row = 0; row < tiling_.own_rows; ++row) {
            const Value factor = bitcast(left[static_cast<size_t>(row)][depth], ScalarType::Float);
            sum(row, column).set(fma(factor, weight, sum(row, column).get()));
          }
        }
      }
    }
  }

  shader::Builder& builder_;
  ProductSizes sizes_;
  StagedTiling tiling_;
  Coordinates group_;
  Product product_;
  std::vector<shader::Variable> sums_;
  Index row_thread_;
  Index column_thread_;
};

Work count_work(const ProductSizes& sizes, const StagedTiling& tiling) {
  const int64_t outputs = tiling.own_rows * tiling.own_columns;
  const int64_t steps = tiling.iterations(sizes) * tiling.vectors;
  const int64_t read = tiling.own_rows + tiling.own_columns;
  const int64_t per_row_vector =
      kVectorFloats / power_of_two_factor(sizes.run, kVectorFloats) * sizes.loading_instructions();
  const int64_t fetching =
      steps * (tiling.rows() * per_row_vector + tiling.columns() * 3) / tiling.threads();
  Work work{.groups = element_count(tiling.groups(sizes)),
            .threads = tiling.threads(),
            .shared_bytes = tiling.stages().shared_bytes(),
            .registers = kTypicalRegisters + outputs + tiling.own_rows * kVectorFloats};
  work.instructions = static_cast<double>(
      kLongSetupInstructions + steps * (outputs * kVectorFloats + read * kReadIssues) + fetching +
      tiling.iterations(sizes) * kStageInstructions + outputs * sizes.storing_instructions());
  work.round_trips = 1 + static_cast<double>(tiling.iterations(sizes)) /
                             static_cast<double>(tiling.stage_count - 1);
  // A subgroup's threads share each vector, which halves its cost.
  work.thread_bytes = static_cast<double>(steps * read * shader::kWidestAccess) / 2;
  work.group_bytes =
      static_cast<double>(steps * (tiling.rows() + tiling.columns()) * shader::kWidestAccess +
                          tiling.rows() * tiling.columns() * 4);
  return work;
}

}  // namespace

void add_staged_product_schedules(const Task& task, Schedules& schedules) {
  const ProductSizes sizes(task);
  const Capabilities& device = task.device;
  if (task.patch || sizes.of_bytes || device.runs_on_cpu ||
      (device.matrix_tiles && task.allows_half_operands()))
    return;
  // No multiplication waits for the one before.
  Capabilities unstalled = device;
  unstalled.unit.lone_instruction_cycles = 1;
  for (const auto& [rows, columns] : {std::pair{4, 4}, {4, 8}, {8, 4}, {8, 8}, {8, 16}}) {
    for (const auto& [row_threads, column_threads] :
         {std::pair{16, 8}, {8, 16}, {16, 16}, {32, 8}}) {
      for (const int64_t vectors : {4, 8}) {
        const StagedTiling tiling{rows,           columns, row_threads,
                                  column_threads, vectors, device.async_copy ? 3 : 2};
        const Work work = count_work(sizes, tiling);
        if (tiling.rows() > next_power_of_two(sizes.rows) ||
            tiling.columns() > next_power_of_two(sizes.columns) ||
            vectors * std::min(tiling.rows(), tiling.columns()) % work.threads != 0 ||
            tiling.iterations(sizes) < tiling.stage_count || !fits(work, device))
          continue;
        schedules.push_back({text("staged {}x{} threads {}x{} depth {}", rows, columns, row_threads,
                                  column_threads, vectors * kVectorFloats),
                             work,
                             [=](FusedKernel& kernel, const Worker& worker) {
                               StagedKernel(kernel, worker, tiling).emit();
                             },
                             estimate_cycles(work, unstalled)});
      }
    }
  }
}

}  // namespace litejet::kernels
