// Long attention in tiles.
//
// Each squad takes 64 queries through the blocks of keys, from the last, which alone may be ragged.
// While it finds the weights of one block, the matrix units multiply the values of the one before.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/attention.h"
#include "kernels/matrix_tiling.h"
#include "kernels/tile_operand.h"

namespace litejet::kernels {
namespace {

using shader::kSquadRows;
using shader::Ring;

struct BlockTiling : AttentionTask {
  TileOperand query;
  TileOperand key;
  TileOperand value;
  shader::Crew crew;
  int64_t keys = 0;  ///< Of a block
  /// At the matrix units, so that the squads' exponentials do not coincide.
  bool takes_turns = false;
  int64_t query_stages = 1;
  int64_t stages = 2;

  int64_t rows() const { return crew.squads * kSquadRows; }
  int64_t depth() const { return ProductSizes(scores).depth; }
  int64_t width() const { return value.tile_rows(ProductSizes(values).columns); }
  int64_t blocks() const { return ceil_div(ProductSizes(scores).columns, keys); }
  Shape tiles() const {
    const ProductSizes sizes(scores);
    return {sizes.batches, ceil_div(sizes.rows, rows())};
  }
  Jobs jobs() const { return {element_count(tiles()), crew, scores.device}; }
  int64_t registers() const {
    constexpr int64_t kWorkingRegisters = 28;
    return kWorkingRegisters + keys * 3 / 4 + width() / 2 + (attention.gain ? 0 : keys / 4);
  }
  int64_t shared_bytes() const {
    return Ring::shared_bytes(query_stages, query.bytes(rows(), depth())) +
           Ring::shared_bytes(stages, key.bytes(keys, depth())) +
           Ring::shared_bytes(stages, value.bytes(width(), keys)) +
           (takes_turns ? shader::kTileAlignment : 0);
  }
};

/// One operand, with a ring of its own.
struct Stream {
  Stream(FusedKernel& kernel, const Product& product, const TileOperand& operand, int64_t stages,
         int64_t squads, int64_t rows, int64_t depth)
      : ring(kernel.builder(), stages, operand.bytes(rows, depth), squads),
        copier(kernel, product, operand, {ring, 0, rows, depth}) {}

  void fill(const Index& turn, const Index& batch, const Index& row, const Index& depth) const {
    ring.claim(turn);
    copier.copy(turn, batch, row, depth);
  }

  Ring ring;
  TileCopier copier;
};

class BlockKernel {
 public:
  BlockKernel(FusedKernel& kernel, const BlockTiling& tiling)
      : kernel_(kernel),
        builder_(kernel.builder()),
        tiling_(tiling),
        jobs_(tiling.jobs()),
        mixing_(kernel.turn_to(tiling.values), 0),
        values_(kernel, mixing_, tiling.value, tiling.stages, tiling.crew.squads, tiling.width(),
                tiling.keys),
        scoring_(kernel.turn_to(tiling.scores), 0),
        keys_(kernel, scoring_, tiling.key, tiling.stages, tiling.crew.squads, tiling.keys,
              tiling.depth()),
        queries_(kernel, scoring_, tiling.query, tiling.query_stages, tiling.crew.squads,
                 tiling.rows(), tiling.depth()) {
    if (tiling.takes_turns) turns_.emplace(builder_, tiling.crew.squads, 0, 1);
  }

  void emit() {
    tiling_.crew.run(
        builder_, [&] { each_job([&](const Job& job) { copy(job); }); },
        [&](const Index& squad) {
          const Value zero = builder_.constant(Scalar::of_float(0));
          scores_ = variables(tiling_.keys / 2, zero);
          weights_ = variables(tiling_.keys / 4, builder_.integer(0));
          each_job([&](const Job& job) {
            sums_ = variables(tiling_.width() / 2, zero);
            attend(job, squad);
          });
        });
  }

 private:
  using Variables = std::vector<shader::Variable>;
  using Softmax = std::array<RunningSoftmax, 2>;

  struct Job {
    Index turn;
    Index batch;
    Index first_row;
    Index blocks;
    Index first_block_turn;
  };

  /// Those up to the last key that any of the job's queries sees.
  Index blocks_for(const Index& first_row) const {
    const std::optional<graph::NodeId> ends = tiling_.attention.ends;
    if (!ends) return tiling_.blocks();
    const ProductSizes sizes(tiling_.scores);
    Value end = builder_.integer(1);
    for (int64_t row = 0; row < tiling_.rows(); row += graph::kRowsWithOneEnd)
      end = binary(ScalarOp::Max, end,
                   kernel_.read(*ends, {0, at_most(first_row + row, sizes.rows - 1), 0}));
    return (Index::clamped(end, {1, sizes.columns}) + (tiling_.keys - 1)) / tiling_.keys;
  }

  void each_job(const std::function<void(const Job&)>& visit) const {
    const Shape tiles = tiling_.tiles();
    const shader::Variable blocks_done(builder_.integer(0));
    builder_.loop(jobs_.count_of(builder_.group()), [&](const Index& turn) {
      const Index which = jobs_.job(builder_.group(), turn);
      // Under a mask the last queries see the most, so they go first.
      const Coordinates at = tiling_.attention.ends
                                 ? Coordinates{which % tiles[0], tiles[1] - 1 - which / tiles[0]}
                                 : unflatten(which, tiles);
      const Index first_row = at[1] * tiling_.rows();
      const Job job{turn,
                    at[0],
                    first_row,
                    blocks_for(first_row),
                    {blocks_done.get(), {0, (jobs_.most_of_a_group() - 1) * tiling_.blocks()}}};
      visit(job);
      blocks_done.set((job.first_block_turn + job.blocks).value(builder_));
    });
  }

  void copy(const Job& job) const {
    queries_.fill(job.turn, job.batch, job.first_row, 0);
    builder_.loop(job.blocks, [&](const Index& i) {
      const Index first_key = (job.blocks - 1 - i) * tiling_.keys;
      keys_.fill(job.first_block_turn + i, job.batch, first_key, 0);
      values_.fill(job.first_block_turn + i, job.batch, 0, first_key);
    });
  }

  Variables weights_and_sums() const {
    Variables both = weights_;
    both.insert(both.end(), sums_.begin(), sums_.end());
    return both;
  }

  void start_scores(const shader::Tile& query, const Index& turn) const {
    keys_.ring.await_copies(turn);
    start_batch(scores_, [&] {
      for (int64_t slice = 0; slice < tiling_.key.slices(tiling_.depth()); ++slice)
        tile_fma(shader::MatrixType::Half, scores_, query, keys_.copier.tile(turn), slice,
                 builder_.boolean(slice > 0));
    });
  }

  void start_values(const Index& turn) const {
    start_batch(weights_and_sums(), [&] {
      for (int64_t slice = 0; slice < tiling_.value.slices(tiling_.keys); ++slice)
        tile_fma(sums_, std::span(weights_).subspan(static_cast<size_t>(4 * slice), 4),
                 values_.copier.tile(turn), slice);
    });
  }

  /// Replaces a block's scores by their weights, and gives each row's factor.
  Values weigh(const Product& scoring, const std::vector<Product::Row>& rows, const Index& block,
               const Softmax& softmax) const {
    const Index first_key = block * tiling_.keys + builder_.thread() % matrix::kQuad * 2;
    Values factors;
    for (size_t row = 0; row < 2; ++row) {
      Values logits;
      for (size_t i = 2 * row; i < scores_.size(); i += 4) {
        const Index key = first_key + static_cast<int64_t>(i / 4) * matrix::kTileColumns;
        for (const auto& piece :
             scoring.apply_tail({rows[row]}, key, {scores_[i].get(), scores_[i + 1].get()}))
          std::ranges::copy(softmax[row].logits_of(piece), std::back_inserter(logits));
      }
      factors.push_back(softmax[row].absorb(logits, matrix::kQuad));
      for (size_t i = 0; i < logits.size(); ++i)
        scores_[i / 2 * 4 + 2 * row + i % 2].set(logits[i]);
    }
    return factors;
  }

  void round_weights() const {
    for (size_t i = 0; i < weights_.size(); ++i)
      weights_[i].set(pack_halves(scores_[2 * i].get(), scores_[2 * i + 1].get()));
  }

  void attend(const Job& job, const Index& squad) {
    const Product scoring = scoring_.in_batch(job.batch);
    const auto rows = own_tile_rows(scoring, job.first_row + squad * kSquadRows, builder_.thread());
    const Softmax softmax{{{kernel_, tiling_}, {kernel_, tiling_}}};
    const shader::Tile query = queries_.copier.tile(job.turn).from_row(squad * kSquadRows);
    queries_.ring.await_copies(job.turn);
    start_scores(query, job.first_block_turn);
    await_batches(builder_, 0, scores_);
    keys_.ring.release(job.first_block_turn);
    weigh(scoring, rows, job.blocks - 1, softmax);
    round_weights();
    values_.ring.await_copies(job.first_block_turn);
    builder_.loop(job.blocks - 1, [&](const Index& i) {
      const Index turn = job.first_block_turn + i;
      const Index own_turn = (turn - job.turn) * tiling_.crew.squads + squad;
      if (turns_) turns_->await_release(own_turn - 1);
      start_scores(query, turn + 1);
      start_values(turn);
      if (turns_) turns_->release(own_turn);
      await_batches(builder_, 1, scores_);
      keys_.ring.release(turn + 1);
      const Values factors = weigh(scoring, rows, job.blocks - 2 - i, softmax);
      // This branch, and naming the scores, keep their exponentials ahead of the wait.
      values_.ring.await_copies(turn + 1);
      Variables all = weights_and_sums();
      all.insert(all.end(), scores_.begin(), scores_.end());
      await_batches(builder_, 0, all);
      values_.ring.release(turn);
      for (size_t row = 0; row < 2; ++row) matrix::scale_row(sums_, row, factors[row]);
      round_weights();
    });
    queries_.ring.release(job.turn);
    const Index last_turn = job.first_block_turn + job.blocks - 1;
    start_values(last_turn);
    const Values shares{reciprocal(softmax[0].total(matrix::kQuad)),
                        reciprocal(softmax[1].total(matrix::kQuad))};
    await_batches(builder_, 0, weights_and_sums());
    values_.ring.release(last_turn);
    for (size_t row = 0; row < 2; ++row) matrix::scale_row(sums_, row, shares[row]);
    store(job, rows);
  }

  void store(const Job& job, const std::vector<Product::Row>& rows) const {
    kernel_.turn_to(tiling_.values);
    const Product mixing = mixing_.in_batch(job.batch);
    for (size_t i = 0; i < sums_.size(); i += 4) {
      const Index column = builder_.thread() % matrix::kQuad * 2 +
                           static_cast<int64_t>(i / 4) * matrix::kTileColumns;
      mixing.store(rows, column, matrix::by_row(std::span(sums_).subspan(i, 4)));
    }
  }

  FusedKernel& kernel_;
  shader::Builder& builder_;
  const BlockTiling& tiling_;
  Jobs jobs_;
  Product mixing_;
  Stream values_;
  Product scoring_;
  Stream keys_;
  Stream queries_;
  std::optional<Ring> turns_;
  Variables scores_;
  Variables weights_;  ///< In pairs of halves
  Variables sums_;
};

double estimate(const BlockTiling& tiling) {
  constexpr double kStartCycles = 2500;
  constexpr double kJobCycles = 1500;
  constexpr double kSoftmaxCycles = 10;  // for each of a thread's scores
  constexpr double kShareInTurns = 0.9;  // of the work that does not overlap
  const Capabilities& device = tiling.scores.device;
  const auto number = [](int64_t value) { return static_cast<double>(value); };
  const Jobs jobs = tiling.jobs();
  const double multiplying = number(kSquadRows * tiling.keys * (tiling.depth() + tiling.width())) /
                             device.unit.tile_products_per_cycle;
  const double weighing =
      number(tiling.keys) / 2 *
          (kSoftmaxCycles + (tiling.attention.gain ? 0 : 2 * tail_instructions(tiling.scores))) +
      number(tiling.width());
  const double squads = number(tiling.crew.squads * ceil_div(jobs.groups, device.compute_units));
  const double block = squads * std::max(multiplying, weighing) +
                       std::min(multiplying, weighing) * (tiling.takes_turns ? kShareInTurns : 1);
  return kStartCycles + number(jobs.most_of_a_group()) *
                            (kJobCycles + number(tiling.blocks()) *
                                              (tiling.attention.ends ? kVisibleShare : 1) * block);
}

void add_if_it_fits(BlockTiling tiling, Schedules& schedules) {
  const Capabilities& device = tiling.scores.device;
  const auto fits_memory = [&] {
    return tiling.shared_bytes() <= tiling.crew.max_shared_bytes(device);
  };
  if (!fits_memory() || tiling.registers() > tiling.crew.registers(device) ||
      tiling.crew.threads() > device.max_threads ||
      tiling.rows() > round_up(ProductSizes(tiling.scores).rows, kSquadRows) ||
      (tiling.takes_turns && tiling.blocks() < 3))
    return;
  for (int64_t* const stages : {&tiling.query_stages, &tiling.stages}) {
    ++*stages;
    if (!fits_memory()) --*stages;
  }
  schedules.push_back(
      {text("attention in tiles {}x{} residents {}{}", tiling.rows(), tiling.keys,
            tiling.crew.residents, tiling.takes_turns ? " in turns" : ""),
       {.groups = tiling.jobs().groups,
        .threads = tiling.crew.threads(),
        .shared_bytes = tiling.shared_bytes()},
       [=](FusedKernel& kernel, const Worker& /*worker*/) { BlockKernel(kernel, tiling).emit(); },
       estimate(tiling)});
}

}  // namespace

void add_tile_attention_schedules(const AttentionTask& task, Schedules& schedules) {
  const std::optional<TileOperand> query = TileOperand::find(task.scores, 0);
  const std::optional<TileOperand> key = TileOperand::find(task.scores, 1);
  const std::optional<TileOperand> value = TileOperand::find(task.values, 1);
  const ProductSizes sizes(task.scores);
  if (!query || !key || !key->plain || !value || !value->plain ||
      std::max(sizes.depth, ProductSizes(task.values).columns) > shader::kMaxTileLines)
    return;
  std::set<int64_t> lengths;
  for (const int64_t most : {64, 128, 192, 256})
    lengths.insert(key->tile_rows(ceil_div(sizes.columns, ceil_div(sizes.columns, most))));
  for (const auto& [squads, residents] : {std::pair{1, 2}, {1, 3}, {2, 1}, {3, 1}, {4, 1}}) {
    for (const int64_t keys : lengths) {
      add_if_it_fits({task, *query, *key, *value, {squads, residents}, keys}, schedules);
      if (squads > 1)
        add_if_it_fits({task, *query, *key, *value, {squads, residents}, keys, true}, schedules);
    }
  }
}

}  // namespace litejet::kernels
