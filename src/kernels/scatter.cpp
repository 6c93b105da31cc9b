// Each thread collects the updates for a few elements of one row, in a fixed order. It finds them
// by searching the sorted positions, or where there are few, by looking through all.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/fused_kernel.h"

namespace litejet::kernels {
namespace {

constexpr int kShortRunBits = 2;
constexpr int64_t kUnroll = 4;

class ScatterKernel {
 public:
  ScatterKernel(FusedKernel& kernel, const Index& thread, int64_t across)
      : kernel_(kernel),
        builder_(kernel.builder()),
        node_(kernel.task().anchor()),
        rule_(node_.as<graph::Scatter>()),
        count_(kernel.task().graph[node_.inputs[0]].shape[0]),
        job_(kernel.pixel(thread, node_.size() / across)),
        at_(unflatten(job_.index * across, node_.shape)),
        totals_(variables(across, builder_.constant(rule_.identity))) {}

  void emit() {
    if (rule_.block == 0) {
      walk(builder_.integer(0), builder_.integer(count_), count_, count_,
           [&](const Index& i, Value exists) {
             const Value position = kernel_.read(node_.inputs[1], {i});
             take(node_.inputs[0], i, exists & equal(position, at_[0].value(builder_)));
           });
    } else {
      const Value row = at_[0].value(builder_);
      const Value begin = count_below(row, builder_.integer(0), bits_for(count_));
      // Most runs are short, and then so is the search for their end.
      const Value is_long = is_below(row + 1, begin + ((1 << kShortRunBits) - 1));
      const Index bits(select(is_long, builder_.integer(bits_for(count_)), kShortRunBits),
                       {kShortRunBits, bits_for(count_)});
      take_run(begin, begin + count_below(row + 1, begin, bits));
    }
    const Index first = flatten(at_, node_.shape);
    const Values results = kernel_.apply_tail(first, values_of(totals_));
    builder_.when(job_.exists, [&] { kernel_.store(first, results); });
  }

 private:
  Value is_below(Value row, Value place) {
    const Value entry = kernel_.read(node_.inputs[1], {Index::clamped(place, {0, count_ - 1})});
    return less(place, static_cast<double>(count_)) & less(high_word(entry), row);
  }

  /// How many of the sorted positions from `first` on are below `row`.
  Value count_below(Value row, Value first, const Index& bits) {
    return last_that_holds(builder_, bits,
                           [&](Value tried) { return is_below(row, first + tried - 1); });
  }

  /// The updates up to the first whole block, the totals of the whole blocks, and the rest.
  void take_run(Value begin, Value end) {
    const auto take_update = [&](const Index& i, Value exists) {
      const Value number = convert(kernel_.read(node_.inputs[1], {i}), ScalarType::Int);
      take(node_.inputs[0], Index::clamped(number, {0, count_ - 1}), exists);
    };
    const auto block = static_cast<double>(rule_.block);
    const auto shift = static_cast<double>(bits_for(rule_.block - 1));
    const int64_t blocks = count_ / rule_.block;
    const Value first_block = (begin + (block - 1)) >> shift;
    const Value middle = binary(ScalarOp::Min, first_block * block, end);
    walk(begin, middle, rule_.block, count_, take_update);
    walk(first_block, end >> shift, blocks, blocks,
         [&](const Index& i, Value exists) { take(node_.inputs[2], i, exists); });
    walk(binary(ScalarOp::Max, end & -block, middle), end, rule_.block, count_, take_update);
  }

  /// Visits up to `most` positions, all below `size`. Several go at once, so their loads overlap.
  void walk(Value begin, Value end, int64_t most, int64_t size,
            const std::function<void(const Index&, Value)>& visit) {
    const int64_t unroll =
        std::min<int64_t>(most, builder_.capabilities().runs_on_cpu ? 1 : kUnroll);
    const Index steps = (Index::clamped(end - begin, {0, most}) + (unroll - 1)) / unroll;
    builder_.loop(steps, [&](const Index& step) {
      for (int64_t i = 0; i < unroll; ++i) {
        const Value position = begin + (step * unroll + i).value(builder_);
        visit(Index::clamped(position, {0, size - 1}), less(position, end));
      }
    });
  }

  void take(graph::NodeId rows, const Index& row, Value is_own) {
    for (size_t i = 0; i < totals_.size(); ++i) {
      const Value total = totals_[i].get();
      const Value value = kernel_.read(rows, {row, at_[1] + static_cast<int64_t>(i)});
      totals_[i].set(select(is_own, shader::apply(rule_.op, {total, value}), total));
    }
  }

  FusedKernel& kernel_;
  shader::Builder& builder_;
  const graph::Node& node_;
  graph::Scatter rule_;
  int64_t count_;  ///< Of updates
  FusedKernel::Pixel job_;
  Coordinates at_;
  std::vector<shader::Variable> totals_;
};

}  // namespace

void add_scatter_schedules(const Task& task, Schedules& schedules) {
  constexpr int64_t kSearchInstructions = 12;  // for each halving
  constexpr int64_t kCombineInstructions = 3;
  const graph::Node& node = task.anchor();
  const int64_t count = task.graph[node.inputs[0]].shape[0];
  const bool is_sorted = node.as<graph::Scatter>().block > 0;
  const int64_t searched = is_sorted ? bits_for(count) + kShortRunBits : 0;
  const int64_t taken = is_sorted ? ceil_div(count, node.shape[0]) : count;
  for (const int64_t across :
       std::set{power_of_two_factor(node.shape[1], 4), power_of_two_factor(node.shape[1], 8)}) {
    Work work{.threads = std::min<int64_t>(node.size() / across, task.thread_counts().front()),
              .instructions =
                  static_cast<double>(kLongSetupInstructions + kSearchInstructions * searched +
                                      taken * (kStepInstructions + kCombineInstructions * across)),
              .round_trips = static_cast<double>(searched + ceil_div(taken, kUnroll))};
    work.groups = ceil_div(node.size() / across, work.threads);
    schedules.push_back(
        {text("scatter x{}", across), work, [=](FusedKernel& kernel, const Worker& worker) {
           ScatterKernel(kernel, worker.group * work.threads + worker.thread, across).emit();
         }});
  }
}

}  // namespace litejet::kernels
