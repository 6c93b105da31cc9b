// Products on any device. A thread keeps a tile of sums in registers and reads its operands as
// vectors. Where the output is too small to fill the device, several threads share a tile's depth.
#include <algorithm>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/cost_model.h"
#include "kernels/product.h"
#include "shader/collective.h"

namespace litejet::kernels {
namespace {

struct RegisterTiling {
  int64_t rows = 1;  ///< Of one thread
  int64_t columns = 1;
  int64_t step = 4;  ///< The depth of one vector
  int64_t row_threads = 1;
  int64_t column_threads = 1;
  int64_t split = 1;
  int64_t unroll = 1;
  int64_t iterations = 1;

  shader::Team team() const { return {row_threads * column_threads, split}; }
  Shape groups(const ProductSizes& sizes) const {
    return {sizes.covered_batches, ceil_div(sizes.covered_rows, rows * row_threads),
            ceil_div(sizes.columns, columns * column_threads)};
  }
};

/// `sum` plus the dot product of two vectors.
Value dot(const Values& left, bool left_is_signed, const Values& weights, Value sum) {
  if (sum.type() == ScalarType::Float) {
    for (size_t i = 0; i < left.size(); ++i) sum = fma(left[i], weights[i], sum);
    return sum;
  }
  for (size_t i = 0; i < left.size(); i += 4) {
    sum = byte_dot(pack(std::span(left).subspan(i, 4)), left_is_signed,
                   pack(std::span(weights).subspan(i, 4)), sum);
  }
  return sum;
}

void emit(FusedKernel& kernel, const Worker& worker, const RegisterTiling& tiling) {
  const Task& task = kernel.task();
  const ProductSizes sizes(task);
  shader::Builder& builder = kernel.builder();
  const Coordinates group = unflatten(worker.group, tiling.groups(sizes));
  const Coordinates thread =
      unflatten(worker.thread, Shape{tiling.split, tiling.row_threads, tiling.column_threads});
  const Product product(kernel, group[0]);

  std::vector<Product::Row> rows;
  for (int64_t i = 0; i < tiling.rows; ++i) {
    rows.push_back(product.row((group[1] * tiling.rows + i) * tiling.row_threads + thread[1]));
  }
  const Index tile = group[2] * tiling.column_threads + thread[2];
  const Index first_weight =
      at_most(tile, ceil_div(sizes.columns, tiling.columns) - 1) * tiling.columns;
  if (tiling.rows * tiling.columns <= 16)
    product.prefetch_tail(rows, tile * tiling.columns, tiling.columns);

  // One more column, of ones, sums the left operand for the weights' zero point.
  const auto columns = static_cast<size_t>(tiling.columns + (sizes.weight_zero != 0 ? 1 : 0));
  const auto sums = variables(tiling.rows * static_cast<int64_t>(columns),
                              builder.constant({scalar_type(task.anchor().type), 0}));
  const bool is_signed = task.graph[task.anchor().inputs[0]].type == Type::Int8;
  builder.loop(tiling.iterations, [&](const Index& iteration) {
    const int64_t depth = tiling.unroll * tiling.step;
    // Where weights are all the work, neighbouring members read neighbouring vectors of them.
    const auto at = [&](int64_t k) {
      if (!sizes.is_vector) return (thread[0] * tiling.iterations + iteration) * depth + k;
      return ((iteration * tiling.unroll + k / tiling.step) * tiling.split + thread[0]) *
                 tiling.step +
             k % tiling.step;
    };
    std::vector<Values> weights(columns);
    std::vector<Values> left(rows.size());
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t n = 0; n < tiling.columns; ++n)
        weights[static_cast<size_t>(n)].push_back(product.weight(first_weight + n, at(k)));
      if (sizes.weight_zero != 0) weights.back().push_back(builder.integer(1));
    }
    for (size_t m = 0; m < rows.size(); ++m) {
      for (int64_t k = 0; k < depth; ++k) left[m].push_back(product.left(rows[m], at(k)));
    }
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i].set(dot(left[i / columns], is_signed, weights[i % columns], sums[i].get()));
    }
  });

  Values totals;
  for (size_t i = 0; i < sums.size(); ++i) {
    if (sizes.weight_zero == 0) {
      totals.push_back(sums[i].get());
    } else if (const size_t ones = i / columns * columns + columns - 1; i != ones) {
      totals.push_back(sums[i].get() - sums[ones].get() * builder.integer(sizes.weight_zero));
    }
  }
  sum_into_first_member(totals, tiling.team(), [&](const Values& whole) {
    product.store(rows, tile * tiling.columns, whole);
  });
}

Work count_work(const Task& task, const ProductSizes& sizes, const RegisterTiling& tiling) {
  constexpr int64_t kWindowInstructions = 8;  // to find a tap, and again to test a row's bounds
  constexpr int64_t kProductsPerDot = 3;
  constexpr int64_t kRowRegisters = 3;
  constexpr int64_t kPassingRegisters = 16;
  const int64_t outputs = tiling.rows * tiling.columns;
  const int64_t depth = tiling.iterations * tiling.unroll * tiling.step;
  const int64_t left_bytes = tiling.rows * depth * sizes.left_bits / 8;
  const int64_t weight_bytes = tiling.columns * depth * sizes.weight_bits / 8;
  const int64_t left_loads = tiling.rows * depth / power_of_two_factor(sizes.run, tiling.step);
  const bool has_dot = sizes.of_bytes && task.device.byte_dot;
  // Making a float of a narrow weight takes a mask and a difference, and for a block, its scale
  // too.
  const int64_t per_weight = sizes.is_vector && sizes.weight_bits < 16 ? 24 / sizes.weight_bits : 1;
  const int64_t unpacking =
      has_dot ? 0
              : depth * ((sizes.left_bits < 32 ? tiling.rows : 0) +
                         (sizes.weight_bits < 32 ? tiling.columns * per_weight : 0));
  const int64_t addressing = sizes.is_convolution
                                 ? (left_loads + left_loads / tiling.rows) * kWindowInstructions
                                 : left_loads;

  Work work{.groups = element_count(tiling.groups(sizes)),
            .threads = tiling.team().lanes * tiling.split};
  work.shared_bytes = round_up(team_shared_bytes(tiling.team(), outputs), shader::kWidestAccess);
  // A vector's elements pass through a few registers, whereas its weights are all loaded first.
  work.registers = kFewRegisters + outputs + tiling.rows * kRowRegisters +
                   (sizes.is_vector ? kPassingRegisters + weight_bytes / (4 * tiling.iterations)
                                    : (left_bytes + weight_bytes) / (4 * tiling.iterations));
  const int64_t instructions =
      kSetupInstructions + outputs * depth / (has_dot ? kProductsPerDot : 1) + unpacking +
      addressing + left_loads + ceil_div(weight_bytes, shader::kWidestAccess) +
      tiling.iterations * kStepInstructions + outputs * sizes.storing_instructions() +
      summing_instructions(tiling.split, outputs);
  work.instructions = static_cast<double>(instructions);
  work.round_trips = static_cast<double>(tiling.iterations);
  // Each row that a subgroup reads at once is a transaction of its own.
  work.thread_bytes = static_cast<double>(left_loads) * task.device.unit.sector_bytes /
                          static_cast<double>(tiling.column_threads) +
                      static_cast<double>(weight_bytes);
  work.group_bytes = static_cast<double>(
      tiling.split * (tiling.row_threads * left_bytes + tiling.column_threads * weight_bytes) +
      tiling.team().lanes * outputs * 2);
  return work;
}

void arrange_threads(const Task& task, int64_t lanes, int64_t row_tiles, int64_t column_tiles,
                     RegisterTiling& tiling) {
  if (task.patch && tiling.split > 1) {  // a chain's threads must all take part in an exchange
    tiling.column_threads = std::min(lanes, next_power_of_two(column_tiles));
    tiling.row_threads = lanes / tiling.column_threads;
    return;
  }
  // Few column tiles all go in one group, so that none of its threads is idle.
  const int64_t wanted = column_tiles <= 8
                             ? column_tiles
                             : (row_tiles * 8 < lanes ? lanes / next_power_of_two(row_tiles) : 8);
  tiling.column_threads = std::min({wanted, lanes, column_tiles});
  tiling.row_threads = std::min(lanes / tiling.column_threads, row_tiles);
}

/// Completes a tiling with each way of walking the depth.
void add_walks(const Task& task, const ProductSizes& sizes, RegisterTiling tiling,
               Schedules& schedules) {
  const int64_t steps = ceil_div(ceil_div(sizes.depth, tiling.step), tiling.split);
  // Unrolled, the taps of a shallow convolution are constants rather than divisions.
  const bool is_shallow = sizes.run % tiling.step != 0 && sizes.depth <= 32;
  for (const int64_t most : {1, 2, 4, 8}) {
    if (most / 2 >= steps || (task.device.runs_on_cpu && most > 1)) break;
    tiling.iterations = is_shallow && most > 1 ? 1 : ceil_div(steps, most);
    tiling.unroll = ceil_div(steps, tiling.iterations);
    const Work work = count_work(task, sizes, tiling);
    if (!fits(work, task.device) || tiling.iterations > task.device.max_loop_iterations) continue;
    schedules.push_back(
        {text("registers {}x{}x{} threads {}x{}x{} unroll {}", tiling.rows, tiling.columns,
              tiling.step, tiling.row_threads, tiling.column_threads, tiling.split, tiling.unroll),
         work, [=](FusedKernel& kernel, const Worker& worker) { emit(kernel, worker, tiling); }});
    if (tiling.iterations == 1) break;
  }
}

/// Few rows, so each thread takes them all, and the depth is split until the device is full.
void add_vector_tilings(const Task& task, const ProductSizes& sizes, Schedules& schedules) {
  const bool is_constant =
      task.graph[task.anchor().inputs[1]].is<graph::Constant>() || sizes.weight_bits < 16;
  const bool is_by_column =
      !is_constant || task.reader_of(sizes.weight_bits == 32 ? Type::Float32 : Type::Float16) !=
                          WeightReader::Registers;
  RegisterTiling tiling{
      .rows = sizes.covered_rows,
      .step = std::max<int64_t>(
          4, power_of_two_factor(sizes.run, depth_of_one_load(sizes.weight_bits, is_by_column)))};
  for (tiling.columns = is_by_column || sizes.columns <= 2 ? 1 : 4;
       tiling.columns <= std::min<int64_t>(4, round_up(sizes.columns, 4)); tiling.columns *= 2) {
    for (tiling.split = is_by_column && !task.device.runs_on_cpu ? 4 : 1;
         tiling.split <= 128 && (tiling.split <= 4 || tiling.split * tiling.step < 2 * sizes.depth);
         tiling.split *= 2) {
      for (const int64_t threads : task.thread_counts()) {
        tiling.column_threads = threads / tiling.split;
        if (tiling.column_threads * tiling.split == threads &&
            tiling.split <=
                16 * std::max<int64_t>(2, task.device.subgroup_size / tiling.column_threads))
          add_walks(task, sizes, tiling, schedules);
      }
    }
  }
}

}  // namespace

void add_register_product_schedules(const Task& task, Schedules& schedules) {
  const ProductSizes sizes(task);
  if (sizes.is_vector) {
    add_vector_tilings(task, sizes, schedules);
    return;
  }
  const int64_t widest_step =
      task.device.runs_on_cpu && !sizes.of_bytes ? 4 : 128 / sizes.left_bits;
  RegisterTiling tiling{
      .step = std::max<int64_t>(
          4,
          power_of_two_factor(
              sizes.run, task.device.byte_dot ? widest_step : std::min<int64_t>(widest_step, 8)))};
  const int64_t most_outputs = task.device.runs_on_cpu ? 16 : 64;
  for (const auto& [rows, columns] :
       {std::pair{1, 1}, {4, 1}, {1, 4}, {2, 4}, {4, 4}, {8, 4}, {2, 8}, {4, 8}, {8, 8}}) {
    tiling.rows = rows;
    tiling.columns = columns;
    if (rows > sizes.covered_rows || columns > round_up(sizes.columns, 4) ||
        tiling.rows * columns > most_outputs)
      continue;
    if (columns == 1 && sizes.columns > 2 && sizes.covered_rows > 1) continue;
    const int64_t row_tiles = ceil_div(sizes.covered_rows, rows);
    const int64_t column_tiles = ceil_div(sizes.columns, columns);
    for (tiling.split = 1;
         tiling.split <= 32 && tiling.split * tiling.step < 2 * sizes.depth + tiling.step;
         tiling.split *= 2) {
      for (const int64_t threads : task.thread_counts()) {
        arrange_threads(task, threads / tiling.split, row_tiles, column_tiles, tiling);
        add_walks(task, sizes, tiling, schedules);
      }
    }
  }
}

}  // namespace litejet::kernels
