// Large products in tiles, of halves or bytes.
//
// A work group stays and takes one tile of the result after another, so the copies for the next are
// on their way while it stores the last. With two teams, one multiplies while the other stores.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/matrix_tiling.h"
#include "kernels/tile_operand.h"

namespace litejet::kernels {
namespace {

using shader::kSquadRows;

/// Beside its sums, a thread needs these for addresses and a piece of the tail.
constexpr int64_t kWorkingRegisters = 40;
constexpr int64_t kMaxStages = 8;
/// Work groups that run together take tiles from this many columns, and so share their operands.
constexpr int64_t kMaxBand = 16;

struct TileTiling {
  TileOperand left;
  TileOperand right;
  shader::Crew crew;
  int64_t teams = 1;
  int64_t row_tiles = 1;  ///< Of one squad
  int64_t columns = 0;
  int64_t stages = 0;

  int64_t team_squads() const { return crew.squads / teams; }
  int64_t rows() const { return team_squads() * row_tiles * kSquadRows; }
  int64_t depth() const { return left.line(); }
  int64_t sums() const { return row_tiles * columns / 2; }
  int64_t spare_registers(const Capabilities& device) const {
    return crew.registers(device) - sums() - kWorkingRegisters;
  }
  int64_t left_bytes() const { return left.bytes(rows(), depth()); }
  int64_t stage_bytes() const { return left_bytes() + right.bytes(columns, depth()); }
  int64_t steps(const ProductSizes& sizes) const { return ceil_div(sizes.depth, depth()); }

  /// Batches, bands of columns, rows, and the columns of a band.
  Shape tiles(const ProductSizes& sizes) const {
    const int64_t across = ceil_div(sizes.columns, columns);
    int64_t band = std::min(across, kMaxBand);
    while (across % band != 0) --band;
    if (band < kMaxBand / 4) band = across;
    return {sizes.batches, across / band, ceil_div(sizes.rows, rows()), band};
  }
  Jobs jobs(const Task& task) const {
    return {element_count(tiles(ProductSizes(task))), crew, task.device};
  }
};

class TileKernel {
 public:
  TileKernel(FusedKernel& kernel, const TileTiling& tiling)
      : builder_(kernel.builder()),
        sizes_(kernel.task()),
        tiling_(tiling),
        jobs_(tiling.jobs(kernel.task())),
        steps_(tiling.steps(sizes_)),
        product_(kernel, 0),
        ring_(builder_, tiling.stages, tiling.stage_bytes(), tiling.team_squads()),
        left_(kernel, product_, tiling.left, {ring_, 0, tiling.rows(), tiling.depth()}),
        right_(kernel, product_, tiling.right,
               {ring_, tiling.left_bytes(), tiling.columns, tiling.depth()}),
        type_(matrix::type_of(kernel.task())) {
    if (tiling.teams > 1) turns_.emplace(builder_, tiling.teams, 0, tiling.team_squads());
  }

  void emit() {
    tiling_.crew.run(
        builder_, [&] { copy_all(); }, [&](const Index& squad) { multiply_all(squad); });
  }

 private:
  struct Corner {
    Index batch;
    Index row;
    Index column;
  };

  /// Columns of two rows that the tail takes at once.
  struct Chunk {
    std::vector<Product::Row> rows;
    Index first_column;
    std::span<const shader::Variable> sums;
  };

  Corner corner_of(const Index& turn) const {
    const Shape tiles = tiling_.tiles(sizes_);
    const Coordinates at = unflatten(jobs_.job(builder_.group(), turn), tiles);
    return {at[0], at[2] * tiling_.rows(), (at[1] * tiles[3] + at[3]) * tiling_.columns};
  }

  void copy_all() const {
    builder_.loop(jobs_.count_of(builder_.group()), [&](const Index& turn) {
      const Corner corner = corner_of(turn);
      builder_.loop(steps_, [&](const Index& step) {
        const Index stage = turn * steps_ + step;
        ring_.claim(stage);
        left_.copy(stage, corner.batch, corner.row, step * tiling_.depth());
        right_.copy(stage, corner.batch, corner.column, step * tiling_.depth());
      });
    });
  }

  void multiply_all(const Index& squad) const {
    const shader::DivMod place = divmod(squad, tiling_.team_squads());
    const Index& team = place.quotient;
    const Index first_row = place.remainder * (tiling_.row_tiles * kSquadRows);
    const auto sums =
        variables(tiling_.sums(),
                  builder_.constant({sizes_.of_bytes ? ScalarType::Int : ScalarType::Float, 0}));
    const Index rounds =
        (jobs_.count_of(builder_.group()) - team + (tiling_.teams - 1)) / tiling_.teams;
    builder_.loop(rounds, [&](const Index& round) {
      const Index turn = round * tiling_.teams + team;
      const Corner corner = corner_of(turn);
      const Product product = product_.in_batch(corner.batch);
      const std::vector<Chunk> chunks =
          chunks_of(product, corner.row + first_row, corner.column, sums);
      size_t prefetched = 0;
      prefetch(product, chunks, 0, prefetched);
      multiply(turn, first_row, sums);
      for (size_t i = 0; i < chunks.size(); ++i) {
        prefetch(product, chunks, i + 1, prefetched);
        product.store(chunks[i].rows, chunks[i].first_column, matrix::by_row(chunks[i].sums));
      }
    });
  }

  void multiply(const Index& turn, const Index& first_row,
                std::span<const shader::Variable> sums) const {
    const auto own = static_cast<size_t>(tiling_.columns / 2);
    if (turns_) turns_->await_release(turn - 1);
    builder_.loop(steps_, [&](const Index& step) {
      const Index stage = turn * steps_ + step;
      const Value is_later = less(builder_, 0, step);
      ring_.await_copies(stage);
      start_batch(sums, [&] {
        for (int64_t slice = 0; slice < tiling_.left.slices(tiling_.depth()); ++slice) {
          for (int64_t i = 0; i < tiling_.row_tiles; ++i) {
            tile_fma(type_, sums.subspan(static_cast<size_t>(i) * own, own),
                     left_.tile(stage).from_row(first_row + i * kSquadRows), right_.tile(stage),
                     slice, slice > 0 ? builder_.boolean(true) : is_later);
          }
        }
      });
      await_batches(builder_, 1);
      builder_.when(is_later, [&] { ring_.release(stage - 1); });
    });
    if (turns_) turns_->release(turn);
    await_batches(builder_, 0, sums);
    ring_.release(turn * steps_ + (steps_ - 1));
  }

  std::vector<Chunk> chunks_of(const Product& product, const Index& row, const Index& column,
                               std::span<const shader::Variable> sums) const {
    const int64_t own = tiling_.right.consecutive_columns;
    const auto count = static_cast<size_t>(2 * own);
    std::vector<Chunk> chunks;
    for (int64_t first = 0; first < tiling_.columns; first += matrix::kQuad * own) {
      for (int64_t i = 0; i < tiling_.row_tiles; ++i) {
        chunks.push_back(
            {own_tile_rows(product, row + i * kSquadRows, builder_.thread()),
             column + first + builder_.thread() % matrix::kQuad * own,
             sums.subspan(static_cast<size_t>((i * tiling_.columns + first) / 2), count)});
      }
    }
    return chunks;
  }

  /// No load of the tail can pass a store, so they start as far ahead as the registers allow: those
  /// that are spare, and those of the sums that have been stored.
  void prefetch(const Product& product, const std::vector<Chunk>& chunks, size_t begun,
                size_t& prefetched) const {
    const int64_t own = tiling_.right.consecutive_columns;
    const int64_t spare = tiling_.spare_registers(builder_.capabilities());
    const auto ahead =
        static_cast<size_t>((spare + static_cast<int64_t>(begun) * 2 * own) / (4 * own));
    for (; prefetched < std::min(chunks.size(), begun + ahead); ++prefetched)
      product.prefetch_tail(chunks[prefetched].rows, chunks[prefetched].first_column, own);
  }

  shader::Builder& builder_;
  ProductSizes sizes_;
  const TileTiling& tiling_;
  Jobs jobs_;
  int64_t steps_;
  Product product_;
  shader::Ring ring_;
  TileCopier left_;
  TileCopier right_;
  shader::MatrixType type_;
  std::optional<shader::Ring> turns_;  ///< At the matrix units
};

double estimate(const Task& task, const TileTiling& tiling) {
  constexpr double kStartCycles = 2000;
  constexpr double kCopyCycles = 1200;  // from asking for a stage to having it
  constexpr double kLeastStepCycles = 150;
  constexpr double kLoneIssueCycles = 1.5;
  constexpr double kNarrowStoreInstructions = 4;
  const ProductSizes sizes(task);
  const ComputeUnit& unit = task.device.unit;
  const Jobs jobs = tiling.jobs(task);
  const auto number = [](int64_t value) { return static_cast<double>(value); };

  const double multiplying = number(tiling.rows() * tiling.columns * tiling.left.line_bytes) / 2 /
                             unit.tile_products_per_cycle;
  const double copied = tiling.left.cost_in_bytes(tiling.rows(), tiling.depth()) +
                        tiling.right.cost_in_bytes(tiling.columns, tiling.depth());
  const double busy =
      number(tiling.steps(sizes)) * std::max(multiplying, copied / unit.tile_bytes_per_cycle);
  const double waiting = number(tiling.steps(sizes)) *
                         std::max(kLeastStepCycles, kCopyCycles / number(tiling.stages - 1));
  const double narrowness = tiling.right.consecutive_columns > 2 ? 0 : kNarrowStoreInstructions;
  const double tail_issues =
      number(tiling.sums() * tiling.team_squads()) * (tail_instructions(task) + narrowness);
  const double tail_bytes =
      number(tiling.rows() * tiling.columns * tail_bytes_of(task)) / unit.far_bytes_per_cycle;
  const bool tail_loads = tail_bytes_of(task) > byte_count(task.fusion.storage[task.group.root], 1);
  const double trips =
      tail_loads
          ? number(tiling.sums()) / number(tiling.spare_registers(task.device) + kWorkingRegisters)
          : 0;
  const double tail =
      (1 + trips) * unit.round_trip_cycles + std::max(tail_issues * kLoneIssueCycles, tail_bytes);

  const double alone = std::max(busy, waiting) + tail;
  const double lanes = number(ceil_div(jobs.groups, task.device.compute_units) * tiling.teams);
  const double tiles = number(ceil_div(jobs.count, task.device.compute_units));
  const double shared = std::max(
      {tiling.teams > 1 ? std::max(busy, waiting) : busy, tail_issues, tail_bytes, alone / lanes});
  return kStartCycles + alone + (tiles - 1) * shared;
}

void add_if_it_fits(const Task& task, TileTiling tiling, Schedules& schedules) {
  const ProductSizes sizes(task);
  const Jobs jobs = tiling.jobs(task);
  const int64_t turns_bytes = tiling.teams > 1 ? shader::kTileAlignment : 0;
  const auto shared_bytes = [&] {
    return shader::Ring::shared_bytes(tiling.stages, tiling.stage_bytes()) + turns_bytes;
  };
  const int64_t all_steps = jobs.most_of_a_group() * tiling.steps(sizes);
  tiling.stages = std::clamp<int64_t>(all_steps, 2, kMaxStages);
  while (shared_bytes() > tiling.crew.max_shared_bytes(task.device)) --tiling.stages;
  if (tiling.stages < std::clamp<int64_t>(all_steps, 2, 3) ||
      jobs.most_of_a_group() < tiling.teams || tiling.spare_registers(task.device) < 0 ||
      tiling.rows() > std::min(shader::kMaxTileLines, round_up(sizes.rows, 2 * kSquadRows)) ||
      tiling.crew.threads() > task.device.max_threads)
    return;
  schedules.push_back(
      {text("tiles {}x{} squads {}x{} residents {} stages {}", tiling.rows(), tiling.columns,
            tiling.teams, tiling.team_squads(), tiling.crew.residents, tiling.stages),
       {.groups = jobs.groups, .threads = tiling.crew.threads(), .shared_bytes = shared_bytes()},
       [=](FusedKernel& kernel, const Worker& /*worker*/) { TileKernel(kernel, tiling).emit(); },
       estimate(task, tiling)});
}

}  // namespace

void add_tile_product_schedules(const Task& task, Schedules& schedules) {
  const std::optional<TileOperand> left = TileOperand::find(task, 0);
  const std::optional<TileOperand> right = left ? TileOperand::find(task, 1) : std::nullopt;
  if (!right) return;
  const int64_t all_columns = ProductSizes(task).columns;
  std::set<int64_t> widths;
  for (const int64_t most : {32, 64, 96, 128, 192, 256})
    widths.insert(right->tile_rows(ceil_div(all_columns, ceil_div(all_columns, most))));
  for (const auto& [squads, teams, residents] :
       {std::tuple{1, 1, 2}, {2, 1, 1}, {2, 1, 2}, {3, 1, 1}, {2, 2, 1}, {4, 2, 1}}) {
    for (const int64_t row_tiles : {1, 2}) {
      for (const int64_t columns : widths)
        add_if_it_fits(task, {*left, *right, {squads, residents}, teams, row_tiles, columns},
                       schedules);
    }
  }
}

}  // namespace litejet::kernels
