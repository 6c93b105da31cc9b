// Reductions along lines, and whatever uses their results along the same lines: sums, softmax and
// normalisations. A team of threads walks each line once for every reduction, and once to store.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "graph/node_facts.h"
#include "graph/ops.h"
#include "kernels/cost_model.h"
#include "kernels/fused_kernel.h"
#include "shader/collective.h"

namespace litejet::kernels {
namespace {

/// A walk this short is unrolled, so that later walks reuse its loads.
constexpr int64_t kMaxUnrolledSteps = 8;
constexpr int64_t kLoopUnroll = 4;
/// Bounds the rounding error of one thread's running sum.
constexpr int64_t kMaxSteps = 1024;

struct ReductionLayout {
  graph::Lines lines;
  int64_t across = 1;  ///< Neighbouring lines that a thread handles
  int64_t along = 1;   ///< Neighbouring elements of a line that it reads in one step
  int64_t outers = 1;  ///< All of `lines.outer`, or those of a patch
  shader::Team team;

  int64_t jobs() const { return outers * lines.inner / across; }
  int64_t steps() const { return ceil_div(lines.length / along, team.members); }
};

class ReductionKernel {
 public:
  ReductionKernel(FusedKernel& kernel, const Worker& worker, const ReductionLayout& layout)
      : task_(kernel.task()), layout_(layout), kernel_(kernel) {
    const auto [member, lane] = divmod(worker.thread, layout.team.lanes);
    const Index job = worker.group * layout.team.lanes + lane;
    const auto [outer, inner] = divmod(job * layout.across, layout.lines.inner);
    const FusedKernel::Pixel pixel = kernel.pixel(outer, layout.outers);
    member_ = member;
    outer_ = pixel.index;
    inner_ = inner;
    has_job_ = pixel.exists;
  }

  void emit() {
    for (const graph::NodeId anchor : task_.group.anchors)
      results_[anchor] = reduce(task_.graph[anchor]);
    const graph::Lines& lines = layout_.lines;
    if (task_.root().size() == lines.outer * lines.inner) {
      store(outer_ * lines.inner + inner_, 1, less(builder(), member_, 1));
    } else {
      walk([&](const Index& position, Value is_inside) {
        store((outer_ * lines.length + position) * lines.inner + inner_, layout_.along, is_inside);
      });
    }
  }

 private:
  shader::Builder& builder() { return kernel_.builder(); }

  void bind_line(int64_t line) {
    for (const auto& [anchor, values] : results_)
      kernel_.bind(anchor, values[static_cast<size_t>(line)]);
  }

  /// Visits this member's share of the line. Steps past its end repeat the last position.
  void walk(const std::function<void(const Index&, Value)>& visit) {
    const int64_t pieces = layout_.lines.length / layout_.along;
    const int64_t unroll = layout_.steps() <= kMaxUnrolledSteps ? layout_.steps() : kLoopUnroll;
    builder().loop(ceil_div(layout_.steps(), unroll), [&](const Index& iteration) {
      for (int64_t step = 0; step < unroll; ++step) {
        const Index piece = (iteration * unroll + step) * layout_.team.members + member_;
        visit(at_most(piece, pieces - 1) * layout_.along, less(builder(), piece, pieces));
      }
    });
  }

  Values reduce(const graph::Node& node) {
    const ScalarOp op = node.as<graph::Reduce>().op;
    const Value identity = builder().constant(graph::identity_of(op, node.type));
    const auto totals = variables(layout_.across, identity);
    walk([&](const Index& position, Value is_inside) {
      for (int64_t line = 0; line < layout_.across; ++line) {
        bind_line(line);
        const auto element = [&](int64_t i) {
          return kernel_.read(node.inputs[0], {outer_, position + i, inner_ + line});
        };
        Value piece = element(0);
        for (int64_t i = 1; i < layout_.along; ++i) piece = shader::apply(op, {piece, element(i)});
        const shader::Variable& total = totals[static_cast<size_t>(line)];
        total.set(shader::apply(op, {total.get(), select(is_inside, piece, identity)}));
      }
    });
    return reduce_over_team(op, values_of(totals), layout_.team);
  }

  /// Only one of `along` and the layout's `across` is above 1, so the elements are consecutive.
  void store(const Index& first, int64_t along, Value condition) {
    Values values;
    for (int64_t i = 0; i < along * layout_.across; ++i) {
      bind_line(i % layout_.across);
      values.push_back(kernel_.root_at(first + i, builder().boolean(true)));
    }
    builder().when(has_job_ & condition, [&] { kernel_.store(first, values); });
  }

  const Task& task_;
  ReductionLayout layout_;
  FusedKernel& kernel_;
  Index member_;
  Index outer_;
  Index inner_;
  Value has_job_;
  std::map<graph::NodeId, Values> results_;
};

Work count_work(const Task& task, const ReductionLayout& layout) {
  constexpr int64_t kExchangeInstructions = 12;
  constexpr int64_t kElementInstructions = 4;
  const auto [lanes, members] = layout.team;
  const int64_t walks = std::ssize(task.group.anchors);
  const int64_t width = layout.across * layout.along;
  Work work{.groups = ceil_div(layout.jobs(), lanes), .threads = lanes * members};
  for (const graph::NodeId anchor : task.group.anchors) {
    const int64_t words = ceil_div(bits_of(task.graph[anchor].type), 32);
    work.shared_bytes +=
        round_up(team_shared_bytes(layout.team, layout.across * words), shader::kWidestAccess);
  }
  int64_t exchanges = 0;
  for (int64_t span = 1; span < members; span *= 2)
    exchanges += exchange_instructions(task.device, kExchangeInstructions);
  work.instructions = static_cast<double>(
      kSetupInstructions +
      walks * (layout.steps() * (kStepInstructions + kElementInstructions * width) +
               exchanges * layout.across));
  const bool is_unrolled = layout.steps() <= kMaxUnrolledSteps;
  work.round_trips =
      static_cast<double>(is_unrolled ? 1 : walks * ceil_div(layout.steps(), kLoopUnroll));
  const int64_t neighbours = layout.lines.inner > 1
                                 ? std::min(lanes * width, layout.lines.inner)
                                 : std::min(members * width, layout.lines.length);
  work.thread_bytes =
      static_cast<double>(layout.steps() * width * 4) * sector_waste(task.device, neighbours);
  work.group_bytes = work.thread_bytes * static_cast<double>(work.threads);
  // Each line that a subgroup reads at once is a transaction of its own, in every walk.
  if (layout.lines.inner == 1 && !is_unrolled && !task.device.runs_on_cpu) {
    work.thread_bytes *= static_cast<double>(
        (walks + 1) * std::max<int64_t>(1, std::min(lanes, kTypicalSubgroup) / width));
  }
  return work;
}

}  // namespace

void add_reduction_schedules(const Task& task, Schedules& schedules) {
  ReductionLayout layout{.lines = graph::reduced_lines(task.graph, task.anchor())};
  layout.outers = task.patch ? task.patch->pixels() : layout.lines.outer;
  layout.across = power_of_two_factor(layout.lines.inner, 4);
  layout.along = layout.lines.inner == 1 ? power_of_two_factor(layout.lines.length, 4) : 1;
  const int64_t most_members = next_power_of_two(layout.lines.length / layout.along);
  for (int64_t members = 1; members <= most_members; members *= 2) {
    for (int64_t lanes = 1; lanes <= next_power_of_two(layout.jobs()) && lanes * members <= 512;
         lanes *= 2) {
      layout.team = {lanes, members};
      const Work work = count_work(task, layout);
      if (layout.steps() > kMaxSteps || !fits(work, task.device)) continue;
      schedules.push_back({text("reduction {} lanes of {}", lanes, members), work,
                           [=](FusedKernel& kernel, const Worker& worker) {
                             ReductionKernel(kernel, worker, layout).emit();
                           }});
    }
  }
}

}  // namespace litejet::kernels
