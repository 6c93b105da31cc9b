#include "delegate/length_history.h"

#include <algorithm>

#include "base/integers.h"

namespace litejet {
namespace {

/// The distance between capacities. `row` is the number of elements for each position on the axis.
int64_t capacity_step(int64_t length, int64_t longest, int64_t row) {
  constexpr int64_t kMaxSequenceRow = 4096;
  constexpr int64_t kTile = 64;
  // A short sequence leaves a GPU idle anyway, whereas each picture of a batch costs as much again.
  const bool is_sequence = row <= kMaxSequenceRow;
  if (is_sequence && longest > kTile) return std::max(kTile, next_power_of_two(length) / 8);
  return std::max<int64_t>(
      {1, next_power_of_two(length) / 8, is_sequence ? next_power_of_two(longest) / 8 : 0});
}

}  // namespace

void LengthHistory::note(const Hash& key, std::span<const import::Argument> inputs) {
  if (!keeps_changing()) first_keys_.insert(key);
  axes_.resize(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input) {
    const Shape& shape = inputs[input].shape;
    if (axes_[input].size() != shape.size()) axes_[input].assign(shape.size(), {});
    for (size_t i = 0; i < shape.size(); ++i) {
      Axis& axis = axes_[input][i];
      // The first shapes are often placeholders, so leaving them is no sign of change.
      axis.varies = axis.varies || (keeps_changing() && axis.latest != shape[i]);
      axis.latest = shape[i];
      axis.longest = std::max(axis.longest, shape[i]);
    }
  }
}

LengthHistory::Fit LengthHistory::fit(std::span<const import::Argument> inputs) const {
  // Axes of one length are taken to be tied, as a sequence and its mask are.
  std::map<int64_t, int64_t> steps;
  std::vector<std::pair<size_t, size_t>> varying;
  for (size_t input = 0; input < inputs.size(); ++input) {
    const Shape& shape = inputs[input].shape;
    for (size_t i = 0; i < shape.size() && element_count(shape) > 0; ++i) {
      const Axis& axis = axes_[input][i];
      if (!axis.varies) continue;
      const int64_t step = capacity_step(shape[i], axis.longest, element_count(shape) / shape[i]);
      int64_t& shared = steps.try_emplace(shape[i], step).first->second;
      shared = std::min(shared, step);
      varying.emplace_back(input, i);
    }
  }
  Fit fit;
  for (const auto& [input, axis] : varying) {
    const int64_t length = inputs[input].shape[axis];
    const int64_t step = steps.at(length);
    if (step == 1) continue;
    const auto index =
        static_cast<size_t>(std::ranges::find(fit.lengths, length) - fit.lengths.begin());
    if (index == fit.lengths.size()) {
      fit.lengths.push_back(static_cast<int32_t>(length));
      fit.capacities.lengths.push_back({round_up(length, step) - step + 1, round_up(length, step)});
    }
    fit.capacities.axes.push_back({input, axis, index});
  }
  return fit;
}

}  // namespace litejet
