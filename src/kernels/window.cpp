// Depthwise convolutions and pools. A thread computes a few channels of a few neighbouring pixels,
// whose overlapping windows share their loads.
#include <algorithm>

#include "base/half.h"
#include "base/integers.h"
#include "base/text.h"
#include "kernels/cost_model.h"
#include "kernels/fused_kernel.h"

namespace litejet::kernels {
namespace {

constexpr int64_t kMaxUnrolledTaps = 25;
constexpr int64_t kMaxUnrolledColumns = 16;
/// A few products can be summed in 16 bits without much loss.
constexpr int64_t kMaxHalfTaps = 9;

/// The part of the output that a task computes.
Shape covered(const Task& task) {
  const Shape& shape = task.anchor().shape;
  return task.patch ? Shape{1, task.patch->rows, task.patch->columns, shape[3]} : shape;
}

struct Tile {
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t channels = 1;

  Shape counts(const Task& task) const {
    const Shape output = covered(task);
    return {output[0], ceil_div(output[1], rows), ceil_div(output[2], columns),
            output[3] / channels};
  }
};

/// The taps that one loop iteration covers.
struct Taps {
  int64_t rows;
  int64_t columns;

  explicit Taps(const graph::Window& window)
      : rows(window.rows.size * window.columns.size <= kMaxUnrolledTaps ? window.rows.size : 1),
        columns(std::min(window.columns.size, kMaxUnrolledColumns)) {}
};

bool may_overflow(const Task& task) {
  return task.may_overflow(task.group.anchors[0]) || task.may_overflow(task.anchor().inputs[0]);
}

/// Only a device with IEEE floats is sure to keep a partial sum that has overflowed infinite.
bool may_sum_halves(const Task& task) {
  const graph::Node& node = task.anchor();
  const auto& window = node.as<graph::Window>();
  const bool is_watchable = task.device.ieee_floats || !may_overflow(task);
  return task.allows_half_arithmetic && task.device.half_arithmetic &&
         task.allows_half_operands() && is_watchable &&
         task.graph[node.inputs[1]].type == Type::Float32 &&
         window.rows.size * window.columns.size <= kMaxHalfTaps;
}

class WindowKernel {
 public:
  WindowKernel(const Task& task, FusedKernel& kernel, const Tile& tile, const Index& thread)
      : node_(task.anchor()),
        window_(node_.as<graph::Window>()),
        input_shape_(task.graph[node_.inputs[0]].shape),
        tile_(tile),
        kernel_(kernel),
        sums_halves_(tile.channels % 2 == 0 && may_sum_halves(task)) {
    const Shape counts = tile.counts(task);
    has_tile_ = less(builder(), thread, element_count(counts));
    const Coordinates at = unflatten(at_most(thread, element_count(counts) - 1), counts);
    const Coordinates& origin = kernel.origin();
    corner_ = {origin[0] + at[0], origin[1] + at[1] * tile.rows, origin[2] + at[2] * tile.columns,
               at[3] * tile.channels};
    if (has_weights()) kernel_.place_as_weights(node_.inputs[1]);
  }

  void emit() {
    const int64_t pixels = tile_.rows * tile_.columns;
    const Value start =
        sums_halves_ || window_.op == ScalarOp::Add
            ? builder().constant({sums_halves_ ? ScalarType::Int : scalar_type(node_.type), 0})
            : builder().constant(window_.fill);
    std::vector<std::vector<shader::Variable>> totals;
    while (std::ssize(totals) < pixels)
      totals.push_back(variables(tile_.channels / (sums_halves_ ? 2 : 1), start));

    const Taps taps(window_);
    builder().loop(window_.rows.size / taps.rows, [&](const Index& row_block) {
      builder().loop(ceil_div(window_.columns.size, taps.columns), [&](const Index& column_block) {
        for (int64_t tap = 0; tap < taps.rows * taps.columns; ++tap) {
          for (int64_t pixel = 0; pixel < pixels; ++pixel) {
            add_tap(totals[static_cast<size_t>(pixel)], pixel,
                    row_block * taps.rows + tap / taps.columns,
                    column_block * taps.columns + tap % taps.columns);
          }
        }
      });
    });
    for (int64_t pixel = 0; pixel < pixels; ++pixel)
      store(pixel, values_of(totals[static_cast<size_t>(pixel)]));
  }

 private:
  shader::Builder& builder() { return kernel_.builder(); }
  bool has_weights() const { return node_.inputs.size() > 1; }
  bool is_watched() const { return sums_halves_ && may_overflow(kernel_.task()); }

  void add_tap(const std::vector<shader::Variable>& totals, int64_t pixel, const Index& row,
               const Index& column) {
    const auto source = [](const graph::Sliding& axis, const Index& output, const Index& tap) {
      return output * axis.stride + tap * axis.dilation - axis.before;
    };
    const Index y = source(window_.rows, corner_[1] + pixel / tile_.columns, row);
    const Index x = source(window_.columns, corner_[2] + pixel % tile_.columns, column);
    const Value is_tap = less(builder(), column, window_.columns.size);
    const Value inside =
        within(builder(), y, input_shape_[1]) & within(builder(), x, input_shape_[2]) & is_tap;
    Values inputs;
    Values weights;
    for (int64_t i = 0; i < tile_.channels; ++i) {
      const Index channel = corner_[3] + i;
      const Index input_channel = channel / (node_.shape[3] / input_shape_[3]);
      const Value input = kernel_.read(node_.inputs[0], {corner_[0], y, x, input_channel}, inside);
      inputs.push_back(select(inside, input, builder().constant(window_.fill)));
      if (!has_weights()) continue;
      const Value weight =
          convert(kernel_.read(node_.inputs[1], {row, column, channel}, is_tap), input.type());
      weights.push_back(select(is_tap, weight, weight.like(0)));
    }
    for (size_t i = 0; i < totals.size(); ++i) {
      const Value total = totals[i].get();
      if (sums_halves_) {
        totals[i].set(half_fma(pack_halves(inputs[2 * i], inputs[2 * i + 1]),
                               pack_halves(weights[2 * i], weights[2 * i + 1]), total));
      } else {
        totals[i].set(has_weights() ? fma(inputs[i], weights[i], total)
                                    : shader::apply(window_.op, {total, inputs[i]}));
      }
    }
  }

  void store(int64_t pixel, const Values& totals) {
    Values sums = sums_halves_ ? Values() : totals;
    for (int64_t i = 0; sums_halves_ && i < tile_.channels; ++i) {
      sums.push_back(unpack_half(totals[static_cast<size_t>(i / 2)], i % 2));
    }
    const Index y = corner_[1] + pixel / tile_.columns;
    const Index x = corner_[2] + pixel % tile_.columns;
    const Shape& shape = node_.shape;
    const Index first = shader::flatten(
        {corner_[0], nearest_within(y, shape[1]), nearest_within(x, shape[2]), corner_[3]}, shape);
    const Values results = kernel_.apply_tail(first, sums);
    const Shape part = covered(kernel_.task());
    const Coordinates& origin = kernel_.origin();
    const Value exists = within(builder(), y, shape[1]) & within(builder(), x, shape[2]) &
                         less(builder(), y - origin[1], part[1]) &
                         less(builder(), x - origin[2], part[2]);
    builder().when(has_tile_ & exists, [&] {
      for (const Value sum : is_watched() ? sums : Values())
        kernel_.raise_alarm_if(!less(abs(sum), kLargestHalf));
      kernel_.store(first, results);
    });
  }

  const graph::Node& node_;
  const graph::Window& window_;
  const Shape& input_shape_;
  Tile tile_;
  FusedKernel& kernel_;
  bool sums_halves_;
  Value has_tile_;
  Coordinates corner_;
};

Work count_work(const Task& task, const Tile& tile, int64_t threads) {
  constexpr int64_t kMostWordsLoading = 96;
  constexpr int64_t kLoadsInTrip = 32;
  const graph::Node& node = task.anchor();
  const auto& window = node.as<graph::Window>();
  const auto span = [](const graph::Sliding& axis, int64_t outputs) {
    return std::min(axis.size * outputs,
                    axis.dilation > 1 ? INT64_MAX : axis.size + (outputs - 1) * axis.stride);
  };
  const int64_t taps = window.rows.size * window.columns.size;
  const int64_t outputs = tile.rows * tile.columns * tile.channels;
  const int64_t loads = span(window.rows, tile.rows) * span(window.columns, tile.columns) + taps;
  const int64_t bytes = byte_count(task.fusion.storage[task.group.root], tile.channels);
  const int64_t tiles = element_count(tile.counts(task));
  const Taps unrolled(window);
  const int64_t iterations = ceil_div(taps, unrolled.rows * unrolled.columns);

  Work work{.groups = ceil_div(tiles, threads), .threads = std::min(tiles, threads)};
  work.registers = kFewRegisters + outputs +
                   std::min<int64_t>(loads / iterations * ceil_div(bytes, 4), kMostWordsLoading);
  work.instructions =
      static_cast<double>(kSetupInstructions + loads * (kStepInstructions + tile.channels) +
                          outputs * (taps + kStepInstructions));
  const int64_t waits = iterations + loads / kLoadsInTrip;
  work.round_trips = static_cast<double>(waits);
  work.thread_bytes = static_cast<double>(loads * bytes);
  work.group_bytes = static_cast<double>(work.threads * (loads - taps) * bytes) / 2;
  return work;
}

}  // namespace

void add_window_schedules(const Task& task, Schedules& schedules) {
  const Shape shape = covered(task);
  const int64_t bits = bits_of(task.fusion.storage[task.group.root]);
  const int64_t widest =
      power_of_two_factor(shape[3], bits <= 16 && !task.device.runs_on_cpu ? 8 : 4);
  // Every extra output lengthens the kernel, which a CPU pays for at compile time.
  const int64_t most_outputs = task.device.runs_on_cpu ? 4 : 32;
  for (int64_t channels = widest; channels >= std::min(widest, ceil_div(32, bits)); channels /= 2) {
    for (const Tile tile :
         {Tile{1, 1, channels}, Tile{1, 2, channels}, Tile{2, 2, channels}, Tile{1, 4, channels}}) {
      if (tile.rows > shape[1] || tile.columns > shape[2] ||
          tile.rows * tile.columns * channels > most_outputs)
        continue;
      for (const int64_t threads : task.thread_counts()) {
        const Work work = count_work(task, tile, threads);
        if (!fits(work, task.device)) continue;
        schedules.push_back(
            {text("window {}x{}x{} in {}", tile.rows, tile.columns, channels, threads), work,
             [=](FusedKernel& kernel, const Worker& worker) {
               WindowKernel(kernel.task(), kernel, tile,
                            worker.group * work.threads + worker.thread)
                   .emit();
             }});
      }
    }
  }
}

}  // namespace litejet::kernels
