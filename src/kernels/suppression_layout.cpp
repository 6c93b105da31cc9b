#include "kernels/suppression_layout.h"

#include "shader/collective.h"

namespace litejet::kernels {
namespace {

constexpr int64_t kMaxHeld = 8;
/// About this many boxes for each set beat the least of the sets' best scores.
constexpr int64_t kShortlistedPerSet = 6;

Work count_work(const Task& task, const SuppressionLayout& layout) {
  constexpr int64_t kExchangeInstructions = 20;
  constexpr int64_t kOpeningInstructions = 30;  // for each box
  constexpr int64_t kRoundInstructions = 40;
  constexpr int64_t kHeldBoxInstructions = 50;  // to weigh one against the round's pick
  constexpr int64_t kLoadedBoxInstructions = 80;
  constexpr int64_t kBoxRegisters = 7;
  const int64_t exchanges =
      bits_for(layout.threads - 1) * exchange_instructions(task.device, kExchangeInstructions);
  // A second try is taken to be rare.
  const int64_t weighed =
      layout.sets == 0
          ? layout.share()
          : ceil_div(kShortlistedPerSet * layout.sets + layout.boxes / 8, layout.threads);
  const int64_t trips = layout.is_held() ? 0 : 2 * ceil_div(weighed, layout.unroll);
  const int64_t weighing = trips > 0 ? kLoadedBoxInstructions : kHeldBoxInstructions;
  return {.groups = task.anchor().shape[0],
          .threads = layout.threads,
          .shared_bytes = shader::team_shared_bytes({1, layout.threads}, 5),
          .registers = kTypicalRegisters + kBoxRegisters * layout.unroll,
          .instructions = static_cast<double>(
              kOpeningInstructions * layout.share() +
              layout.rounds() * (kRoundInstructions + exchanges + weighed * weighing)),
          .round_trips = static_cast<double>(ceil_div(layout.share(), layout.unroll) +
                                             layout.rounds() * trips)};
}

/// Enough for the loops of a thread to stay within the device's limit.
int64_t least_unroll(const SuppressionLayout& layout, const Capabilities& device) {
  const int64_t iterations = device.max_loop_iterations - ceil_div(layout.picks, layout.threads);
  const int64_t walks = (layout.rounds() + 2) * (layout.sets > 0 ? 2 : 1);
  return ceil_div(layout.share(), std::max<int64_t>(1, iterations / walks - 1));
}

}  // namespace

std::vector<SuppressionLayout> suppression_layouts(const Task& task) {
  std::vector<SuppressionLayout> layouts;
  SuppressionLayout layout{.boxes = task.graph[task.anchor().inputs[0]].shape[0]};
  layout.picks = task.anchor().shape[1] - layout.boxes;
  const int64_t sets = std::max<int64_t>(64, next_power_of_two(2 * layout.picks));
  const int64_t most_threads =
      std::clamp<int64_t>(next_power_of_two(layout.boxes), 32, task.device.max_threads);
  for (layout.threads = 32; layout.threads <= most_threads; layout.threads *= 2) {
    const int64_t on_gpu = layout.share() <= kMaxHeld ? layout.share() : 4;
    const int64_t usual = task.device.runs_on_cpu ? 1 : on_gpu;
    const bool has_shortlist = layout.share() > usual && sets <= layout.threads &&
                               2 * kShortlistedPerSet * sets <= layout.boxes;
    layout.sets = has_shortlist ? sets : 0;
    layout.unroll = std::max(usual, least_unroll(layout, task.device));
    layout.work = count_work(task, layout);
    const bool needs_more_threads = layout.unroll > usual && 2 * layout.threads <= most_threads;
    if (fits(layout.work, task.device) && !needs_more_threads) layouts.push_back(layout);
  }
  return layouts;
}

}  // namespace litejet::kernels
