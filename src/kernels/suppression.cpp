// Greedy suppression, with a work group for each line of scores. In each round the threads agree on
// the best box that is left, and each weighs its own boxes against that one. A thread holds a few
// boxes in its registers. If it has more, it lists those still in the running in the result's room.
#include <algorithm>
#include <cmath>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/boxes.h"
#include "kernels/fused_kernel.h"
#include "kernels/suppression_layout.h"
#include "shader/collective.h"
#include "shader/float_bits.h"

namespace litejet::kernels {
namespace {

using shader::Variable;
using Layout = SuppressionLayout;

struct Candidate {
  Index number;
  Value score;  ///< NaN once it is out
  Value given_score;
  Box box;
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
        floor_(setting(1)),
        best_(nothing_),
        best_score_(setting(1)),
        entered_(builder_.integer(0)),
        picks_(builder_.integer(0)) {}

  void emit() {
    if (layout_.sets > 0) {
      pick_from_shortlist_first();
    } else {
      pick_all();
    }
    builder_.loop(ceil_div(layout_.picks, layout_.threads), [&](const Index& step) {
      const Index place = step * layout_.threads + worker_.thread;
      builder_.when(
          less(builder_, place, layout_.picks) & !less(place.value(builder_), picks_.get()),
          [&] { store(place, -1, setting(1).like(0)); });
    });
  }

 private:
  Value setting(int64_t which) { return kernel_.read(node_.inputs[2], {which}); }
  Value over_all(ScalarOp op, Value own) const {
    return shader::reduce_over_team(op, {own}, {1, layout_.threads})[0];
  }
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
    Values corners;
    for (int64_t i = 0; i < 4; ++i) corners.push_back(kernel_.read(node_.inputs[0], {row, i}));
    return {row, score, score, Box::between(corners)};
  }

  /// Visits `count` of this thread's boxes. Several are read at once, so that their loads overlap.
  void walk(const Index& count, const std::function<Candidate(const Index&)>& read,
            const std::function<void(const Candidate&)>& visit) {
    builder_.loop((count + (layout_.unroll - 1)) / layout_.unroll, [&](const Index& step) {
      std::vector<Candidate> some;
      for (int64_t i = 0; i < layout_.unroll; ++i) some.push_back(read(step * layout_.unroll + i));
      std::ranges::for_each(some, visit);
    });
  }

  void walk_given(const std::function<void(const Candidate&)>& visit) {
    const auto read = [&](const Index& slot) {
      const Index number = slot * layout_.threads + worker_.thread;
      Candidate one = candidate(number.value(builder_));
      one.score = select(less(builder_, number, layout_.boxes) & less(floor_.get(), one.score),
                         one.score, NAN);
      return one;
    };
    walk(layout_.share(), read, visit);
  }

  void pick_from_shortlist_first() {
    const Variable highest(setting(1));
    walk_given([&](const Candidate& one) { highest.set(larger(highest.get(), one.score)); });
    const shader::Team sets{layout_.sets, layout_.threads / layout_.sets};
    floor_.set(over_all(ScalarOp::Min, reduce_over_team(ScalarOp::Max, {highest.get()}, sets)[0]));
    const Variable tries(select(less(setting(1), floor_.get()), builder_.integer(2), 1));
    builder_.loop(tries, 2, [&](const Index&) {
      pick_all();
      tries.set(select(less(picks_.get(), static_cast<double>(layout_.picks)), tries.get(), 0));
      floor_.set(setting(1));
      builder_.barrier();
    });
  }

  void pick_all() {
    best_.set(nothing_);
    entered_.set(builder_.integer(0));
    walk_given([&](const Candidate& one) {
      if (layout_.is_held()) held_.emplace_back(one, Variable(one.score));
      enter(one);
    });
    // A pick may repeat, but there are never more picks than boxes that entered.
    const Value most = rule_.picks_once ? builder_.integer(layout_.boxes)
                                        : over_all(ScalarOp::Add, entered_.get());
    picks_.set(clamp(most, 1, static_cast<double>(layout_.picks)));
    builder_.loop(picks_, layout_.rounds(), [&](const Index& round) {
      const Value best = over_all(ScalarOp::Max, best_.get());
      const Value exists = less(nothing_, best);
      picks_.set(select(exists, picks_.get(), round.value(builder_)));
      const Candidate pick = candidate(-1 - convert(best, ScalarType::Int));
      builder_.when(exists & equal(best, best_.get()),
                    [&] { store(round, pick.number, best_score_.get()); });
      best_.set(nothing_);
      weigh_against(pick);
      builder_.barrier();
    });
  }

  /// Enters a box for the next round, unless it is out.
  void enter(const Candidate& one) {
    // Decay raises a negative score, and that does not move its box ahead.
    const Value score = rule_.is_soft ? smaller(one.score, one.given_score) : one.score;
    const Value standing = join_long(-1 - one.number.value(builder_), rank_of(score));
    const Value is_in = !is_nan(one.score);
    const Value is_best = is_in & less(best_.get(), standing);
    best_.set(select(is_best, standing, best_.get()));
    best_score_.set(select(is_best, one.score, best_score_.get()));
    if (!layout_.is_held())
      builder_.when(is_in, [&] { store(place_in_list(entered_.get()), one.number, one.score); });
    entered_.set(entered_.get() + convert(is_in, ScalarType::Int));
  }

  Candidate weighed(Candidate one, Value score, const Candidate& pick) {
    const Value share = overlap(one.box, pick.box);
    Value is_out = binary(ScalarOp::LessEqual, setting(0), share);
    if (rule_.picks_once)
      is_out = is_out | equal(one.number.value(builder_), pick.number.value(builder_));
    if (rule_.is_soft) {
      const Value factor = shader::apply(ScalarOp::Exp, {setting(2) * share * share});
      score = select(equal(setting(2), 0), score, score * factor);
      is_out = is_out | !less(floor_.get(), score);
    }
    one.score = select(is_out, NAN, score);
    return one;
  }

  void weigh_against(const Candidate& pick) {
    for (const auto& [given, score] : held_) {
      const Candidate one = weighed(given, score.get(), pick);
      score.set(one.score);
      enter(one);
    }
    if (layout_.is_held()) return;
    // The list closes up as it is read.
    const Index length(entered_.get(), {0, layout_.share()});
    entered_.set(builder_.integer(0));
    const auto read = [&](const Index& slot) {
      const Value nearest = smaller(slot.value(builder_), (length - 1).value(builder_));
      const Value entry = kernel_.read_back(start() + place_in_list(nearest));
      const Value score = bitcast(high_word(entry), ScalarType::Float);
      return weighed(candidate(convert(entry, ScalarType::Int)),
                     select(less(builder_, slot, length), score, NAN), pick);
    };
    walk(length, read, [&](const Candidate& one) { enter(one); });
  }

  FusedKernel& kernel_;
  shader::Builder& builder_;
  const graph::Node& node_;
  graph::Suppress rule_;
  Layout layout_;
  Worker worker_;
  Value nothing_;
  Variable floor_;  ///< The score that a box must beat
  Variable best_;   ///< Of this thread's boxes: by the score's rank, and then the earliest
  Variable best_score_;
  Variable entered_;
  Variable picks_;
  std::vector<std::pair<Candidate, Variable>> held_;
};

}  // namespace

void add_suppression_schedules(const Task& task, Schedules& schedules) {
  for (const Layout& layout : suppression_layouts(task)) {
    schedules.push_back({text("suppression by {} threads x{}", layout.threads, layout.unroll),
                         layout.work, [=](FusedKernel& kernel, const Worker& worker) {
                           SuppressionKernel(kernel, worker, layout).emit();
                         }});
  }
}

}  // namespace litejet::kernels
