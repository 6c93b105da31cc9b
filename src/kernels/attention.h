// Attention in one kernel. The softmax runs along with the keys, so no score is stored.
#pragma once

#include "graph/attention.h"
#include "kernels/chain.h"
#include "kernels/product.h"

namespace litejet::kernels {

/// None unless the links are attention.
void add_attention_schedules(const std::vector<Link>& links, Schedules& schedules);

struct AttentionTask {
  Task scores;
  Task values;
  graph::Attention attention;

  bool allows_half_operands() const {
    return scores.allows_half_operands() && values.allows_half_operands();
  }
};

void add_register_attention_schedules(const AttentionTask& task, Schedules& schedules);
void add_matrix_attention_schedules(const AttentionTask& task, Schedules& schedules);
void add_tile_attention_schedules(const AttentionTask& task, Schedules& schedules);

/// The softmax of one row, over the keys so far. `sharers` neighbouring threads each have some
/// keys.
class RunningSoftmax {
 public:
  RunningSoftmax(FusedKernel& kernel, const AttentionTask& task);

  /// As `absorb` takes them. Keys that do not exist get no weight.
  Values logits_of(const Product::Piece& scores) const;
  /// Replaces the logits by their weights. Gives the factor for all that was summed before.
  Value absorb(std::span<Value> logits, int64_t sharers) const;

  /// What the weights are relative to.
  Value largest() const { return largest_.get(); }
  /// Raises that, and gives the factor as `absorb` does.
  Value rebase(Value largest) const;
  Value total(int64_t sharers) const;

 private:
  Value power(Value difference) const;

  FusedKernel& kernel_;
  bool is_rough_;
  /// The scores skip their tail, and one instruction scales each and takes the largest off.
  bool is_fused_;
  double scale_;
  shader::Variable largest_;
  shader::Variable total_;
};

}  // namespace litejet::kernels
