#include "kernels/attention.h"

#include <cmath>
#include <numbers>

#include "shader/collective.h"
#include "shader/math.h"

namespace litejet::kernels {
namespace {

/// Past this, rounding the largest exponent could take the weights out of the range of 16 bits.
constexpr double kMaxFusedExponent = 0x1p24;

/// In pairs, so that few steps wait for one another.
Value combined(ScalarOp op, std::span<const Value> values) {
  if (values.size() == 1) return values[0];
  const Value first = combined(op, values.first(values.size() / 2));
  return binary(op, first, combined(op, values.subspan(values.size() / 2)));
}

/// While a row has seen only minus infinity, its weights are all zero.
Value base_of(Value largest) { return select(equal(largest, -HUGE_VAL), 0, largest); }

}  // namespace

void add_attention_schedules(const std::vector<Link>& links, Schedules& schedules) {
  if (links.size() != 3) return;
  const Task& scores = links[0].task;
  const Task& values = links[2].task;
  const auto attention =
      find_attention(scores.graph, scores.group, links[1].task.group, values.group);
  if (!attention || ProductSizes(scores).is_vector) return;
  const AttentionTask task{scores, values, *attention};
  Schedules found;
  add_matrix_attention_schedules(task, found);
  add_tile_attention_schedules(task, found);
  if (found.empty()) add_register_attention_schedules(task, found);
  for (Schedule& schedule : found) {
    schedule.emit = [emit = std::move(schedule.emit), reads = std::ssize(scores.group.reads)](
                        FusedKernel& kernel, const Worker& worker) {
      kernel.reserve_buffers(reads);
      emit(kernel, worker);
    };
    schedules.push_back(std::move(schedule));
  }
}

RunningSoftmax::RunningSoftmax(FusedKernel& kernel, const AttentionTask& task)
    : kernel_(kernel),
      is_rough_(task.allows_half_operands() && task.scores.device.rough_exp2),
      is_fused_(is_rough_ && task.attention.gain),
      scale_(task.attention.beta *
             (is_rough_ ? std::numbers::log2e * task.attention.gain.value_or(1) : 1)),
      largest_(kernel.builder().constant(Scalar::of_float(-HUGE_VALF))),
      total_(kernel.builder().constant(Scalar::of_float(0))) {}

Values RunningSoftmax::logits_of(const Product::Piece& scores) const {
  Values logits = is_fused_ ? scores.sums : scores.results;
  for (Value& logit : logits) logit = select(scores.has_columns, logit, -HUGE_VAL);
  return logits;
}

Value RunningSoftmax::power(Value difference) const {
  const Value exponent = is_fused_ ? difference : difference * scale_;
  return is_rough_ ? rough_exp2(exponent) : shader::apply(ScalarOp::Exp, {exponent});
}

Value RunningSoftmax::absorb(std::span<Value> logits, int64_t sharers) const {
  const Value own = over_neighbours(ScalarOp::Max, combined(ScalarOp::Max, logits), sharers);
  const Value raised = binary(ScalarOp::Max, largest(), is_fused_ ? own * scale_ : own);
  const Value factor = rebase(raised);
  const Value base = base_of(raised);
  if (is_fused_) kernel_.raise_alarm_if(less(kMaxFusedExponent, abs(base)));
  for (Value& logit : logits)
    logit = power(is_fused_ ? fma(logit, logit.like(scale_), -base) : logit - base);
  total_.set(total_.get() + combined(ScalarOp::Add, logits));
  return factor;
}

Value RunningSoftmax::rebase(Value largest) const {
  const Value factor = power(largest_.get() - base_of(largest));
  largest_.set(largest);
  total_.set(total_.get() * factor);
  return factor;
}

Value RunningSoftmax::total(int64_t sharers) const {
  return over_neighbours(ScalarOp::Add, total_.get(), sharers);
}

}  // namespace litejet::kernels
