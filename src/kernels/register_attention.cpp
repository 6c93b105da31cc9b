// Attention on any device. A few threads keep a query and its results in their registers, a part
// each, and all of a work group read the same keys at the same time.
#include "base/integers.h"
#include "base/text.h"
#include "kernels/attention.h"
#include "shader/collective.h"

namespace litejet::kernels {
namespace {

constexpr int64_t kKeysAtOnce = 4;
constexpr int64_t kVectorElements = 4;

struct QueryTiling : AttentionTask {
  int64_t rows = 1;  ///< Of one thread
  int64_t parts = 1;
  int64_t threads = 1;

  /// Threads that cannot exchange values each compute the whole of every score.
  int64_t depth_parts() const { return scores.device.subgroup_size >= parts ? parts : 1; }
  int64_t own_depth() const { return share_of(ProductSizes(scores).depth, depth_parts()); }
  int64_t own_columns() const { return share_of(ProductSizes(values).columns, parts); }
  int64_t iterations() const { return ceil_div(ProductSizes(scores).columns, kKeysAtOnce); }
  Shape groups() const {
    const ProductSizes sizes(scores);
    return {sizes.batches, ceil_div(sizes.rows, threads / parts * rows)};
  }

 private:
  static int64_t share_of(int64_t whole, int64_t count) {
    return round_up(ceil_div(whole, count), kVectorElements);
  }
};

class QueryKernel {
 public:
  QueryKernel(FusedKernel& kernel, const Worker& worker, const QueryTiling& tiling)
      : kernel_(kernel),
        tiling_(tiling),
        group_(unflatten(worker.group, tiling.groups())),
        first_depth_(worker.thread % tiling.depth_parts() * tiling.own_depth()),
        first_column_(worker.thread % tiling.parts * tiling.own_columns()),
        values_(kernel.turn_to(tiling.values), group_[0]),
        scores_(kernel.turn_to(tiling.scores), group_[0]) {
    const Index first =
        (group_[1] * (tiling.threads / tiling.parts) + worker.thread / tiling.parts) * tiling.rows;
    for (int64_t i = 0; i < tiling.rows; ++i) {
      Query& query = queries_.emplace_back(
          Query{scores_.row(first + i),
                {kernel, tiling},
                variables(tiling.own_columns(), kernel.builder().constant(Scalar::of_float(0)))});
      for (int64_t depth = 0; depth < tiling.own_depth(); ++depth)
        query.elements.push_back(scores_.left(query.row, first_depth_ + depth));
    }
  }

  void emit() {
    kernel_.builder().loop(tiling_.iterations(), [&](const Index& iteration) {
      for (const Query& query : queries_) add_keys(query, iteration * kKeysAtOnce);
    });
    kernel_.turn_to(tiling_.values);
    for (const Query& query : queries_) {
      const Value share = reciprocal(query.softmax.total(1));
      Values results = values_of(query.sums);
      for (Value& result : results) result = result * share;
      for (auto piece = results.begin(); piece != results.end(); piece += kVectorElements)
        values_.store({query.row}, first_column_ + (piece - results.begin()),
                      {piece, piece + kVectorElements});
    }
  }

 private:
  struct Query {
    Product::Row row;
    RunningSoftmax softmax;
    std::vector<shader::Variable> sums;
    Values elements;
  };

  Value score(const Query& query, const Index& key) const {
    Value sum = query.elements[0] * scores_.weight(key, first_depth_);
    for (int64_t i = 1; i < tiling_.own_depth(); ++i)
      sum = fma(query.elements[static_cast<size_t>(i)], scores_.weight(key, first_depth_ + i), sum);
    return over_neighbours(ScalarOp::Add, sum, tiling_.depth_parts());
  }

  void add_keys(const Query& query, const Index& first_key) const {
    Values scores;
    for (int64_t i = 0; i < kKeysAtOnce; ++i) scores.push_back(score(query, first_key + i));
    Values weights;
    for (const Product::Piece& piece : scores_.apply_tail({query.row}, first_key, scores))
      std::ranges::copy(query.softmax.logits_of(piece), std::back_inserter(weights));
    const Value factor = query.softmax.absorb(weights, 1);
    for (int64_t column = 0; column < tiling_.own_columns(); ++column) {
      const shader::Variable& sum = query.sums[static_cast<size_t>(column)];
      Value total = sum.get() * factor;
      for (int64_t i = 0; i < kKeysAtOnce; ++i)
        total = fma(weights[static_cast<size_t>(i)],
                    values_.weight(first_column_ + column, first_key + i), total);
      sum.set(total);
    }
  }

  FusedKernel& kernel_;
  const QueryTiling& tiling_;
  Coordinates group_;
  Index first_depth_;
  Index first_column_;
  Product values_;
  Product scores_;
  std::vector<Query> queries_;
};

Work count_work(const QueryTiling& tiling) {
  constexpr int64_t kSoftmaxInstructions = 20;  // for each score
  constexpr int64_t kOtherRegisters = 48;
  const int64_t keys = tiling.iterations() * kKeysAtOnce;
  const int64_t elements = tiling.own_depth() + tiling.own_columns();
  const int64_t per_key =
      tiling.rows * (elements + tiling.own_columns() / kKeysAtOnce + kSoftmaxInstructions) +
      elements / kVectorElements;
  const ProductSizes scores(tiling.scores);
  const int64_t key_bytes =
      (scores.depth + ProductSizes(tiling.values).columns) * scores.weight_bits / 8;
  return {.groups = element_count(tiling.groups()),
          .threads = tiling.threads,
          .registers = kOtherRegisters + tiling.rows * elements,
          .instructions = static_cast<double>(kAttentionSetupInstructions + keys * per_key),
          .round_trips = static_cast<double>(1 + tiling.iterations()),
          .thread_bytes = static_cast<double>(keys * elements * 2),
          .group_bytes = static_cast<double>(keys * key_bytes)};
}

}  // namespace

void add_register_attention_schedules(const AttentionTask& task, Schedules& schedules) {
  const Capabilities& device = task.scores.device;
  for (const int64_t rows : {1, 2, 4}) {
    for (int64_t parts = 1;
         parts <= 16 && (parts - 1) * kVectorElements < ProductSizes(task.values).columns;
         parts *= 2) {
      const QueryTiling tiling{task, rows, parts, task.scores.thread_counts().front()};
      const Work work = count_work(tiling);
      if (!fits(work, device) || tiling.iterations() > device.max_loop_iterations) continue;
      schedules.push_back({text("attention in registers {}x{}", rows, parts), work,
                           [=](FusedKernel& kernel, const Worker& worker) {
                             QueryKernel(kernel, worker, tiling).emit();
                           },
                           estimate_cycles(work, device)});
    }
  }
}

}  // namespace litejet::kernels
