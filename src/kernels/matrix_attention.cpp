// Attention on the matrix units of subgroups.
//
// A subgroup takes 16 queries through blocks of 32 keys. The first product leaves each thread eight
// consecutive scores of a row, which is just the vector that the second takes from it. Blocks that
// the mask hides are passed over, so the work follows the live length of a cache.
#include <cmath>

#include "base/text.h"
#include "kernels/attention.h"
#include "kernels/matrix_tiling.h"

namespace litejet::kernels {
namespace {

using namespace matrix;

constexpr int64_t kKeyTiles = 4;
constexpr int64_t kBlockKeys = kKeyTiles * kTileColumns;
constexpr int64_t kOwnKeys = kBlockKeys / kQuad;

struct Problem : AttentionTask {
  int64_t split = 1;  ///< Subgroups that share out the keys of the same queries

  Shape groups() const {
    const ProductSizes sizes(scores);
    return {sizes.batches, ceil_div(sizes.rows, kTileRows)};
  }
  int64_t iterations() const { return ceil_div(ProductSizes(scores).columns, kBlockKeys * split); }
  int64_t value_tiles() const { return ceil_div(ProductSizes(values).columns, kTileColumns); }
};

class AttentionKernel {
 public:
  AttentionKernel(FusedKernel& kernel, const Worker& worker, const Problem& problem)
      : kernel_(kernel),
        problem_(problem),
        team_{kSubgroup, problem.split},
        group_(unflatten(worker.group, problem.groups())),
        thread_(unflatten(worker.thread, Shape{problem.split, kTileColumns, kQuad})),
        values_(kernel.turn_to(problem.values), group_[0]),
        scores_(kernel.turn_to(problem.scores), group_[0]),
        softmax_{{{kernel, problem}, {kernel, problem}}},
        sums_(variables(problem.value_tiles() * 4, number(0))) {
    for (const int64_t offset : {int64_t{0}, kTileRows / 2})
      rows_.push_back(scores_.row(group_[1] * kTileRows + thread_[1] + offset));
    values_.watch_rounded_operands();
  }

  void emit() {
    std::vector<Vectors> queries;
    for (int64_t chunk = 0; chunk * kBlockKeys < ProductSizes(problem_.scores).depth; ++chunk) {
      Vectors& of_rows = queries.emplace_back();
      for (const Product::Row& row : rows_)
        of_rows.push_back(vector_at(chunk, [&](const Index& at) { return scores_.left(row, at); }));
    }
    const bool is_masked = problem_.attention.masking.has_value();
    const Value needed = is_masked ? needed_blocks() : Value();
    each_block([&](const Index& block, Value bit) {
      builder().when(is_masked ? !equal(needed & bit, 0) : builder().boolean(true),
                     [&] { add_block(block, logits_of(block, queries)); });
    });
    finish();
  }

 private:
  shader::Builder& builder() { return kernel_.builder(); }
  Value number(double value) { return builder().constant(Scalar::of(ScalarType::Float, value)); }
  Index first_key(const Index& block) const { return block * kBlockKeys + thread_[2] * kOwnKeys; }

  Values vector_at(const Index& chunk, const std::function<Value(const Index&)>& element) const {
    return matrix::vector_at(false, chunk, thread_[2], element);
  }

  /// Each block has a bit of a word, which it shares with its neighbours if there are over 32.
  void each_block(const std::function<void(const Index&, Value bit)>& visit) {
    builder().loop(problem_.iterations(), [&](const Index& iteration) {
      const Index bit = iteration / ceil_div(problem_.iterations(), 32);
      visit(iteration * problem_.split + thread_[0], builder().integer(1) << bit.value(builder()));
    });
  }

  /// What the last step of the tail makes of a score of zero.
  Value mask_at(const Index& position) {
    const graph::Node& step = problem_.scores.graph[problem_.attention.masking.value()];
    Values operands;
    for (const graph::NodeId input : step.inputs) {
      operands.push_back(operands.size() == problem_.attention.masked_operand
                             ? number(0)
                             : kernel_.read(input, unflatten(position, step.shape)));
    }
    return shader::apply(step.as<graph::Map>().op, operands);
  }

  /// For each of its two rows, whether this thread has a key that the mask does not hide.
  Values sees_any(const Index& block) {
    Values sees(2, builder().boolean(false));
    const auto pieces =
        scores_.apply_tail(rows_, first_key(block), Values(2 * kOwnKeys, number(0)));
    for (size_t i = 0; i < pieces.size(); ++i) {
      Value& row = sees[2 * i / pieces.size()];
      for (int64_t key = 0; key < std::ssize(pieces[i].sums); ++key) {
        const Value is_hidden =
            binary(ScalarOp::LessEqual, mask_at(pieces[i].first + key), graph::kHiddenScore);
        row = row | (pieces[i].exists & !is_hidden);
      }
    }
    return sees;
  }

  /// The bits of the blocks in which any row of the subgroup sees a key.
  Value needed_blocks() {
    const auto seen = variables(2, builder().integer(0));
    each_block([&](const Index& block, Value bit) {
      const Values sees = sees_any(block);
      for (size_t row = 0; row < 2; ++row)
        seen[row].set(seen[row].get() | select(sees[row], bit, 0));
    });
    const Values by_team = reduce_over_team(ScalarOp::Or, values_of(seen), team_);
    Value needed = seen[0].get() | seen[1].get();
    // A row that sees no key averages the hidden ones, so then none can be passed over.
    for (size_t row = 0; row < 2; ++row)
      needed =
          select(rows_[row].exists & equal(over_neighbours(ScalarOp::Or, by_team[row], kQuad), 0),
                 -1, needed);
    return shader::reduce_over_team(ScalarOp::Or, {needed}, {1, kSubgroup})[0];
  }

  /// Row by row, for this thread's keys.
  Values logits_of(const Index& block, const std::vector<Vectors>& queries) {
    const auto sums = variables(kKeyTiles * 4, number(0));
    std::vector<Vectors> keys(queries.size());
    for (size_t chunk = 0; chunk < keys.size(); ++chunk) {
      for (int64_t tile = 0; tile < kKeyTiles; ++tile) {
        const Index key = block * kBlockKeys + column_of(tile, kKeyTiles, thread_[1]);
        keys[chunk].push_back(vector_at(static_cast<int64_t>(chunk),
                                        [&](const Index& at) { return scores_.weight(key, at); }));
      }
    }
    for (size_t chunk = 0; chunk < keys.size(); ++chunk)
      multiply(shader::MatrixType::Half, sums, queries[chunk], keys[chunk]);

    Values logits;
    for (const auto& piece : scores_.apply_tail(rows_, first_key(block), by_row(sums))) {
      for (const Value score : piece.sums)
        kernel_.raise_alarm_if(piece.exists & !less(abs(score), HUGE_VAL));
      std::ranges::copy(softmax_[0].logits_of(piece), std::back_inserter(logits));
    }
    return logits;
  }

  void add_block(const Index& block, Values logits) {
    Vectors values;
    for (int64_t tile = 0; tile < problem_.value_tiles(); ++tile) {
      const Index column = column_of(tile, problem_.value_tiles(), thread_[1]);
      values.push_back(
          vector_at(block, [&](const Index& at) { return values_.weight(column, at); }));
    }
    Vectors powers(2);
    for (size_t row = 0; row < 2; ++row) {
      const auto own = std::span(logits).subspan(row * kOwnKeys, kOwnKeys);
      scale_row(sums_, row, softmax_[row].absorb(own, kQuad));
      for (size_t key = 0; key < own.size(); key += 2)
        powers[row].push_back(pack_halves(own[key], own[key + 1]));
    }
    multiply(shader::MatrixType::Half, sums_, powers, values);
  }

  void finish() {
    const Values largest =
        reduce_over_team(ScalarOp::Max, {softmax_[0].largest(), softmax_[1].largest()}, team_);
    for (size_t row = 0; row < 2; ++row) scale_row(sums_, row, softmax_[row].rebase(largest[row]));
    // Each total goes twice, so that the exchange is in whole vectors.
    Values parts = by_row(sums_);
    for (size_t i = 0; i < 4; ++i) parts.push_back(softmax_[i % 2].total(kQuad));
    kernel_.turn_to(problem_.values);
    sum_into_first_member(parts, team_, [&](const Values& whole) {
      Values results;
      for (size_t i = 0; i < sums_.size(); ++i)
        results.push_back(whole[i] * reciprocal(whole[sums_.size() + 2 * i / sums_.size()]));
      values_.store(rows_, thread_[2] * (2 * problem_.value_tiles()), results);
    });
  }

  FusedKernel& kernel_;
  const Problem& problem_;
  shader::Team team_;
  Coordinates group_;
  Coordinates thread_;  ///< The member of the team, the quad, and the place in that
  Product values_;
  Product scores_;
  std::vector<Product::Row> rows_;
  std::array<RunningSoftmax, 2> softmax_;
  std::vector<shader::Variable> sums_;
};

Work count_work(const Problem& problem) {
  constexpr int64_t kSoftmaxInstructions = 260;  // for each block of keys
  constexpr int64_t kVectorInstructions = 16;    // to multiply one
  constexpr int64_t kMaskInstructions = 40;      // for each block
  constexpr int64_t kMaskLoadInstructions = 12;
  constexpr int64_t kOtherRegisters = 56;
  constexpr int64_t kMostVectorsHeld = 16;
  const ProductSizes scores(problem.scores);
  const int64_t chunks = ceil_div(scores.depth, kBlockKeys);
  const int64_t vectors = chunks * kKeyTiles + problem.value_tiles();
  const int64_t vector_bytes = scores.weight_bits;
  const int64_t per_block =
      kSoftmaxInstructions + vectors * (kVectorInstructions + vector_bytes / 4);
  Work work{.groups = element_count(problem.groups()), .threads = kSubgroup * problem.split};
  work.shared_bytes =
      shader::team_shared_bytes({kSubgroup, problem.split}, 4 * problem.value_tiles() + 8);
  work.registers = kOtherRegisters + 8 * chunks + 4 * problem.value_tiles() +
                   4 * std::min<int64_t>(vectors, kMostVectorsHeld);
  const double blocks =
      static_cast<double>(problem.iterations()) * (problem.attention.masking ? kVisibleShare : 1);
  work.instructions = static_cast<double>(kAttentionSetupInstructions +
                                          problem.value_tiles() * 4 * (4 + problem.split)) +
                      blocks * static_cast<double>(per_block);
  work.round_trips = 1 + blocks;
  // All of a mask is read, which takes long only where its rows are ragged and go key by key.
  const int64_t keys_in_a_load = power_of_two_factor(scores.columns, kOwnKeys);
  if (problem.attention.masking && keys_in_a_load < kOwnKeys) {
    const int64_t loads = 2 * kOwnKeys / keys_in_a_load;
    work.instructions += static_cast<double>(problem.iterations() *
                                             (kMaskInstructions + kMaskLoadInstructions * loads));
    work.round_trips += static_cast<double>(problem.iterations());
  }
  work.thread_bytes = blocks * static_cast<double>(vectors * vector_bytes);
  work.group_bytes = work.thread_bytes * static_cast<double>(work.threads);
  return work;
}

}  // namespace

void add_matrix_attention_schedules(const AttentionTask& task, Schedules& schedules) {
  const Task& scores = task.scores;
  if (!scores.device.matrix_tiles || !task.allows_half_operands()) return;
  for (const int64_t split : {1, 2, 4, 8}) {
    const Problem problem{task, split};
    const Work work = count_work(problem);
    if ((split - 1) * kBlockKeys >= ProductSizes(scores).columns || !fits(work, scores.device))
      continue;
    schedules.push_back({text("attention in {} parts", split), work,
                         [=](FusedKernel& kernel, const Worker& worker) {
                           AttentionKernel(kernel, worker, problem).emit();
                         },
                         estimate_cycles(work, scores.device)});
  }
}

}  // namespace litejet::kernels
