#include "kernels/matrix_tiling.h"

#include <algorithm>

#include "base/text.h"

namespace litejet::kernels {
namespace {

using namespace matrix;

Work count_work(const ProductSizes& sizes, const Tiling& tiling) {
  constexpr int64_t kCopyInstructions = 3;
  // A multiplication holds the matrix unit for about eight issue slots, and four sums take two.
  constexpr int64_t kIssuesOfSum = 4;
  const int64_t outputs = tiling.row_tiles * tiling.column_tiles * 4;
  const int64_t chunks = tiling.iterations * tiling.unroll;
  const int64_t vectors = 2 * tiling.row_tiles + tiling.column_tiles;
  Work work{.groups = element_count(tiling.groups(sizes)),
            .threads = tiling.team().lanes * tiling.split};
  work.shared_bytes = team_shared_bytes(tiling.team(), outputs) +
                      tiling.stages * tiling.stage_vectors() * shader::kWidestAccess;

  const bool is_staged = tiling.stages > 0;
  const int64_t fetched_rows =
      is_staged ? ceil_div(chunks * tiling.split * tiling.rows() * kQuad, work.threads)
                : chunks * 2 * tiling.row_tiles;
  const int64_t loads_per_vector =
      vector_depth(sizes) / power_of_two_factor(sizes.run, 128 / sizes.left_bits);
  const int64_t fetching =
      fetched_rows * loads_per_vector * sizes.loading_instructions() +
      (is_staged ? tiling.iterations * (kStageInstructions +
                                        kCopyInstructions * tiling.stage_vectors() / work.threads)
                 : 0);
  work.registers = kTypicalRegisters + outputs + (outputs <= 32 ? outputs / 2 : 0) +
                   vectors * kVectorWords * (is_staged ? 1 : tiling.unroll);
  work.instructions = static_cast<double>(
      kMatrixSetupInstructions + fetching + chunks * (vectors + outputs * kIssuesOfSum) +
      outputs * sizes.storing_instructions() + summing_instructions(tiling.split, outputs));
  work.round_trips = is_staged ? 1 + static_cast<double>(tiling.iterations) /
                                         static_cast<double>(tiling.stages - 1)
                               : static_cast<double>(tiling.iterations);
  work.group_bytes =
      static_cast<double>(chunks * tiling.split * (tiling.rows() + tiling.columns()) * kChunkBytes +
                          tiling.rows() * tiling.columns() * 2);
  work.thread_bytes =
      static_cast<double>(chunks * vectors * shader::kWidestAccess * (is_staged ? 1 : 2));
  return work;
}

/// Completes a tiling with each way of walking the depth.
void add_walks(const Task& task, const ProductSizes& sizes, Tiling tiling, Schedules& schedules) {
  const int64_t loads = ceil_div(sizes.depth, vector_depth(sizes) * kQuad * tiling.split);
  for (const auto& [stages, most] :
       {std::pair{0, 2}, {0, 4}, {0, 8}, {2, 2}, {3, 1}, {3, 2}, {4, 1}, {4, 2}}) {
    if ((stages == 0 && most > 2 && most / 2 >= loads) || (stages > 0 && task.patch)) continue;
    tiling.stages = stages;
    tiling.iterations = ceil_div(loads, most);
    tiling.unroll = ceil_div(loads, tiling.iterations);
    const Work work = count_work(sizes, tiling);
    const int64_t smaller_side = std::min(tiling.rows(), tiling.columns());
    const bool copies_evenly =
        tiling.unroll * tiling.split * smaller_side * kQuad % work.threads == 0;
    if (stages > 0 &&
        (tiling.iterations < stages || !copies_evenly || (stages > 2 && !task.device.async_copy)))
      continue;
    if (!fits(work, task.device)) continue;
    schedules.push_back(
        {text("matrix {}x{} subgroups {}x{}x{} stages {} unroll {}", tiling.row_tiles * kTileRows,
              tiling.column_tiles * kTileColumns, tiling.row_subgroups, tiling.column_subgroups,
              tiling.split, tiling.stages, tiling.unroll),
         work, [=](FusedKernel& kernel, const Worker& worker) { emit(kernel, worker, tiling); }});
  }
}

/// Deals a chain's subgroups out over a patch.
void add_patch_tilings(const Task& task, const ProductSizes& sizes, Schedules& schedules) {
  const int64_t row_tiles = ceil_div(sizes.covered_rows, kTileRows);
  const int64_t column_tiles = ceil_div(sizes.columns, kTileColumns);
  for (const auto& [rows, columns] :
       {std::pair{1, 1}, {1, 2}, {1, 4}, {2, 1}, {2, 2}, {2, 4}, {3, 2}, {3, 4}, {4, 2}}) {
    if (rows > row_tiles || columns > next_power_of_two(column_tiles)) continue;
    Tiling tiling{rows, columns};
    for (int64_t subgroups = task.patch.value().threads / kSubgroup;
         subgroups > 0 && (tiling.split - 1) * vector_depth(sizes) * kQuad < sizes.depth;
         subgroups /= 2, tiling.split *= 2) {
      const int64_t across = ceil_div(column_tiles, columns);
      // Where the depth is split, all subgroups must take part in the exchange.
      const bool is_split = tiling.split > 1;
      tiling.column_subgroups = is_split ? std::min(subgroups, next_power_of_two(across))
                                         : ceil_div(across, ceil_div(across, subgroups));
      tiling.row_subgroups = subgroups / tiling.column_subgroups;
      if (!is_split)
        tiling.row_subgroups = std::min(tiling.row_subgroups, ceil_div(row_tiles, rows));
      add_walks(task, sizes, tiling, schedules);
    }
  }
}

}  // namespace

void add_matrix_product_schedules(const Task& task, Schedules& schedules) {
  const ProductSizes sizes(task);
  if (!task.device.matrix_tiles || !(sizes.of_bytes || task.allows_half_operands())) return;
  if (sizes.is_vector) return;
  if (task.patch) {
    add_patch_tilings(task, sizes, schedules);
    return;
  }
  for (const auto& [row_tiles, column_tiles] :
       {std::pair{1, 1}, {1, 2}, {1, 4}, {2, 1}, {2, 2}, {2, 4}, {1, 8}, {2, 8}, {4, 4}, {4, 8}}) {
    for (const auto& [row_subgroups, column_subgroups] :
         {std::pair{1, 1}, {2, 1}, {1, 2}, {4, 1}, {2, 2}, {1, 4}, {8, 1}, {4, 2}, {2, 4}}) {
      Tiling tiling{row_tiles, column_tiles, row_subgroups, column_subgroups};
      if (tiling.rows() > std::max(kTileRows, next_power_of_two(sizes.rows)) ||
          tiling.columns() > std::max(kTileColumns, next_power_of_two(sizes.columns)))
        continue;
      for (; tiling.team().lanes * tiling.split <= 512 &&
             (tiling.split - 1) * vector_depth(sizes) * kQuad < sizes.depth;
           tiling.split *= 2) {
        add_walks(task, sizes, tiling, schedules);
      }
    }
  }
}

}  // namespace litejet::kernels
