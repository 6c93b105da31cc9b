// Greedy suppression, with a work group for each line of scores. In each round the threads agree on
// the best box that is left, and each weighs its own boxes against that one. A thread holds a few
// boxes in its registers. If it has more, it lists those still in the running in the result's room.
#include <algorithm>
#include <cmath>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/fused_kernel.h"
#include "shader/collective.h"
#include "shader/float_bits.h"

namespace litejet::kernels {
namespace {

using shader::Variable;

constexpr int64_t kMaxHeld = 8;

Value smaller(Value a, shader::Operand b) { return binary(ScalarOp::AtMost, a, b); }
Value larger(Value a, shader::Operand b) { return binary(ScalarOp::AtLeast, a, b); }

struct Box {
  Value top;
  Value left;
  Value bottom;
  Value right;

  Value area() const { return (bottom - top) * (right - left); }
};

/// The intersection over the union, or zero if either box is empty.
Value overlap(const Box& a, const Box& b) {
  const Value common = larger(smaller(a.bottom, b.bottom) - larger(a.top, b.top), 0) *
                       larger(smaller(a.right, b.right) - larger(a.left, b.left), 0);
  const auto is_empty = [](const Box& box) { return binary(ScalarOp::LessEqual, box.area(), 0); };
  return select(is_empty(a) | is_empty(b), 0,
                binary(ScalarOp::Div, common, a.area() + b.area() - common));
}

struct Candidate {
  Index number;
  Value score;  ///< NaN once it is out
  Value given_score;
  Box box;
};

struct Layout {
  int64_t boxes = 0;
  int64_t picks = 0;
  int64_t threads = 1;
  int64_t unroll = 1;  ///< Boxes that a thread takes at once

  int64_t share() const { return ceil_div(boxes, threads); }
  int64_t rounds() const { return std::min(picks, boxes); }
  bool is_held() const { return share() <= unroll; }
};

class SuppressionKernel {
 public:
  SuppressionKernel(FusedKernel& kernel, const Worker& worker, const Layout& layout)
      : kernel_(kernel),
        builder_(kernel.builder()),
        node_(kernel.task().anchor()),
        rule_(node_.as<graph::Suppress>()),
        layout_(layout),
        worker_(worker),
        nothing_(builder_.constant(lowest(Type::Int64))),
        best_(nothing_),
        best_score_(setting(0).like(0)),
        entered_(builder_.integer(0)) {}

  void emit() {
    admit();
    // A pick may repeat, but there are never more picks than boxes that were admitted.
    const Value admitted =
        rule_.picks_once
            ? builder_.integer(layout_.boxes)
            : shader::reduce_over_team(ScalarOp::Add, {entered_.get()}, {1, layout_.threads})[0];
    const Variable rounds(smaller(admitted, static_cast<double>(layout_.picks)));
    builder_.loop(rounds, layout_.rounds(), [&](const Index& round) {
      const Value best =
          shader::reduce_over_team(ScalarOp::Max, {best_.get()}, {1, layout_.threads})[0];
      builder_.barrier();
      const Value exists = less(nothing_, best);
      rounds.set(select(exists, rounds.get(), round.value(builder_)));
      const Candidate pick = candidate(-1 - convert(best, ScalarType::Int));
      builder_.when(exists & equal(best, best_.get()),
                    [&] { store(round, pick.number, best_score_.get()); });
      best_.set(nothing_);
      weigh_against(pick);
    });
    builder_.loop(ceil_div(layout_.picks, layout_.threads), [&](const Index& step) {
      const Index place = step * layout_.threads + worker_.thread;
      builder_.when(
          less(builder_, place, layout_.picks) & !less(place.value(builder_), rounds.get()),
          [&] { store(place, -1, best_score_.get().like(0)); });
    });
  }

 private:
  Value setting(int64_t which) { return kernel_.read(node_.inputs[2], {which}); }
  Index start() const { return worker_.group * node_.shape[1]; }
  Index place_in_list(Value entry) const {
    const Index slot = Index::clamped(entry, {0, layout_.share() - 1});
    return at_most(slot * layout_.threads + worker_.thread, layout_.boxes - 1) + layout_.picks;
  }

  void store(const Index& place, const Index& number, Value score) {
    kernel_.store(start() + place,
                  {join_long(number.value(builder_), bitcast(score, ScalarType::Int))});
  }

  Candidate candidate(Value number) {
    const Index row = Index::clamped(number, {0, layout_.boxes - 1});
    const Value score = kernel_.read(node_.inputs[1], {worker_.group, row});
    Values at;
    for (int64_t i = 0; i < 4; ++i) at.push_back(kernel_.read(node_.inputs[0], {row, i}));
    return {
        row,
        score,
        score,
        {smaller(at[0], at[2]), smaller(at[1], at[3]), larger(at[0], at[2]), larger(at[1], at[3])}};
  }

  /// Enters a box for the next round, and for those after it, unless its score is too low.
  void enter(const Candidate& one) {
    // Decay raises a negative score, and that does not move its box ahead.
    const Value score = rule_.is_soft ? smaller(one.score, one.given_score) : one.score;
    const Value standing = join_long(-1 - one.number.value(builder_), rank_of(score));
    const Value is_in = less(setting(1), one.score);
    const Value is_best = is_in & less(best_.get(), standing);
    best_.set(select(is_best, standing, best_.get()));
    best_score_.set(select(is_best, one.score, best_score_.get()));
    if (!layout_.is_held())
      builder_.when(is_in, [&] { store(place_in_list(entered_.get()), one.number, one.score); });
    entered_.set(entered_.get() + convert(is_in, ScalarType::Int));
  }

  void admit() {
    builder_.loop(ceil_div(layout_.share(), layout_.unroll), [&](const Index& step) {
      std::vector<Candidate> some;
      for (int64_t i = 0; i < layout_.unroll; ++i) {
        const Index number = (step * layout_.unroll + i) * layout_.threads + worker_.thread;
        Candidate& one = some.emplace_back(candidate(number.value(builder_)));
        one.score = select(less(builder_, number, layout_.boxes) & less(setting(1), one.score),
                           one.score, NAN);
        if (layout_.is_held()) held_.emplace_back(one, Variable(one.score));
      }
      for (const Candidate& one : some) enter(one);
    });
  }

  Value score_beside(const Candidate& one, const Candidate& pick) {
    const Value share = overlap(one.box, pick.box);
    Value is_out = binary(ScalarOp::LessEqual, setting(0), share);
    if (rule_.picks_once)
      is_out = is_out | equal(one.number.value(builder_), pick.number.value(builder_));
    Value score = one.score;
    if (rule_.is_soft) {
      const Value factor = shader::apply(ScalarOp::Exp, {setting(2) * share * share});
      score = select(equal(setting(2), 0), score, score * factor);
      is_out = is_out | !less(setting(1), score);
    }
    return select(is_out, NAN, score);
  }

  void weigh_against(const Candidate& pick) {
    for (auto& [one, score] : held_) {
      one.score = score.get();
      one.score = score_beside(one, pick);
      score.set(one.score);
      enter(one);
    }
    if (layout_.is_held()) return;
    // The list closes up as it is read.
    const Index length(entered_.get(), {0, layout_.share()});
    entered_.set(builder_.integer(0));
    builder_.loop((length + (layout_.unroll - 1)) / layout_.unroll, [&](const Index& step) {
      std::vector<Candidate> some;
      for (int64_t i = 0; i < layout_.unroll; ++i) {
        const Value slot = (step * layout_.unroll + i).value(builder_);
        const Value last = (length - 1).value(builder_);
        const Value entry = kernel_.read_back(start() + place_in_list(smaller(slot, last)));
        Candidate& one = some.emplace_back(candidate(convert(entry, ScalarType::Int)));
        one.score = select(less(last, slot), NAN, bitcast(high_word(entry), ScalarType::Float));
        one.score = score_beside(one, pick);
      }
      for (const Candidate& one : some) enter(one);
    });
  }

  FusedKernel& kernel_;
  shader::Builder& builder_;
  const graph::Node& node_;
  graph::Suppress rule_;
  Layout layout_;
  Worker worker_;
  Value nothing_;
  Variable best_;  ///< Of this thread's boxes: the score's rank, and then the earliest
  Variable best_score_;
  std::vector<std::pair<Candidate, Variable>> held_;
  Variable entered_;
};

Work count_work(const Task& task, const Layout& layout) {
  const int64_t exchanges = bits_for(layout.threads - 1) * (task.device.runs_on_cpu ? 60 : 20);
  const int64_t trips = layout.is_held() ? 0 : 2 * ceil_div(layout.share(), layout.unroll);
  return {.groups = task.anchor().shape[0],
          .threads = layout.threads,
          .shared_bytes = shader::team_shared_bytes({1, layout.threads}, 3),
          .registers = 32 + 7 * layout.unroll,
          .instructions = static_cast<double>(
              layout.rounds() * (40 + exchanges + layout.share() * (trips > 0 ? 80 : 50))),
          .round_trips = static_cast<double>(1 + layout.rounds() * trips)};
}

}  // namespace

void add_suppression_schedules(const Task& task, Schedules& schedules) {
  Layout layout{.boxes = task.graph[task.anchor().inputs[0]].shape[0]};
  layout.picks = task.anchor().shape[1] - layout.boxes;
  // Admitting counts as one more round.
  const int64_t iterations = task.device.max_loop_iterations - ceil_div(layout.picks, 32);
  const int64_t most_steps = std::max<int64_t>(1, iterations / (layout.rounds() + 1) - 1);
  const int64_t most_threads = std::max<int64_t>(32, next_power_of_two(layout.boxes));
  for (layout.threads = 32; layout.threads <= most_threads; layout.threads *= 2) {
    const int64_t usual = task.device.runs_on_cpu      ? 1
                          : layout.share() <= kMaxHeld ? layout.share()
                                                       : 4;
    layout.unroll = std::max(usual, ceil_div(layout.share(), most_steps));
    const Work work = count_work(task, layout);
    const bool has_more_threads =
        2 * layout.threads <= std::min<int64_t>(most_threads, task.device.max_threads);
    if (!fits(work, task.device) || (layout.unroll > usual && has_more_threads)) continue;
    schedules.push_back({text("suppression by {} threads x{}", layout.threads, layout.unroll), work,
                         [=](FusedKernel& kernel, const Worker& worker) {
                           SuppressionKernel(kernel, worker, layout).emit();
                         }});
  }
}

}  // namespace litejet::kernels
