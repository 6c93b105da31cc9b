#include "kernels/tile_operand.h"

#include <algorithm>

#include "base/integers.h"
#include "kernels/matrix_tiling.h"

namespace litejet::kernels {
namespace {

constexpr int64_t kLongLineBytes = 2 * graph::kLeastLineBytes;

/// An axis of size 1 needs a stride too.
graph::Run only_run(const graph::Runs& axis) {
  return axis.empty() ? graph::Run{1, shader::kWidestAccess} : axis[0];
}

/// From the innermost axis out.
graph::Runs runs_of(const graph::PlainOperand& plain, bool is_windowed) {
  const std::vector<graph::Runs>& axes = plain.view.axes;
  if (is_windowed) return {axes[3][0], only_run(axes[2]), only_run(axes[1]), only_run(axes[0])};
  graph::Runs runs{only_run(axes[2]), only_run(axes[1])};
  if (plain.is_transposed) std::swap(runs[0], runs[1]);
  std::ranges::copy_if(axes[0], std::back_inserter(runs),
                       [](const graph::Run& run) { return run.stride != 0; });
  return runs;
}

graph::Runs runs_of(const WeightLayout& layout, int64_t line, int64_t batches) {
  const int64_t columns = layout.padded_columns();
  const int64_t depth = layout.padded_depth();
  return {{line, 1}, {columns, line}, {depth / line, columns * line}, {batches, columns * depth}};
}

TensorView::Sweep sweep_of(const graph::Sliding& axis, int64_t size) {
  return {-axis.before, (axis.outputs - 1) * axis.stride - axis.before - (size - 1), axis.stride};
}

}  // namespace

std::optional<TileOperand> TileOperand::find(const Task& task, size_t position) {
  const graph::NodeId product = task.group.anchors.at(0);
  if (!task.device.tensor_tiles || task.patch || !suits_tiles(task.graph, task.fusion, product))
    return std::nullopt;
  const ProductSizes sizes(task);
  TileOperand operand{.element_bytes = operand_bytes(task.anchor())};
  if (position == 1 && task.graph[task.anchor().inputs[1]].is<graph::Constant>()) {
    operand.consecutive_columns = consecutive_tile_columns(sizes.columns);
    return operand;
  }
  operand.plain = find_plain_operand(task.graph, task.fusion, product, position);
  if (!operand.plain) return std::nullopt;
  const int64_t run_bytes = sizes.run * operand.element_bytes;
  if (operand.is_transposed() ||
      (sizes.is_convolution ? run_bytes % kLongLineBytes == 0 : run_bytes > graph::kLeastLineBytes))
    operand.line_bytes = kLongLineBytes;
  return operand;
}

int64_t TileOperand::tile_rows(int64_t rows) const {
  return round_up(rows, is_transposed() ? line() : std::max<int64_t>(16, 4 * consecutive_columns));
}

int64_t TileOperand::slices(int64_t depth) const {
  return ceil_div(depth * element_bytes, shader::kSliceBytes);
}

int64_t TileOperand::lines(int64_t rows, int64_t depth) const {
  return is_transposed() ? slices(depth) * shader::kSliceBytes / element_bytes : rows;
}

int64_t TileOperand::panels(int64_t rows, int64_t depth) const {
  return ceil_div(is_transposed() ? rows : depth, line());
}

TileCopier::TileCopier(FusedKernel& kernel, const Product& product, TileOperand operand,
                       Target target)
    : sizes_(kernel.task()), operand_(std::move(operand)), target_(target) {
  const std::optional<graph::PlainOperand>& plain = operand_.plain;
  const int64_t bytes = operand_.element_bytes;
  TensorView view{.element_bytes = bytes,
                  .line_bytes = operand_.line_bytes,
                  .lines = operand_.lines(target.rows, target.depth)};
  graph::Runs runs;
  if (plain) {
    view.buffer = kernel.input(plain->view.tensor);
    view.first_byte = plain->view.first * bytes;
    runs = runs_of(*plain, sizes_.is_convolution);
    if (sizes_.is_convolution)
      view.sweeps = {sweep_of(plain->columns, runs[1].size), sweep_of(plain->rows, runs[2].size)};
  } else {
    const FusedKernel::Placed& packed = product.packed().value();
    view.buffer = packed.buffer;
    view.first_byte = packed.first * bytes;
    runs = runs_of(packed.layout, operand_.line(), sizes_.batches);
  }
  view.rank = std::ssize(runs);
  for (size_t axis = 0; axis < runs.size(); ++axis) {
    view.sizes.at(axis) = runs[axis].size;
    view.byte_strides.at(axis) = runs[axis].stride * bytes;
  }
  view_ = kernel.builder().add_view(view);
}

Coordinates TileCopier::coordinates(const Index& batch, const Index& row,
                                    const Index& depth) const {
  if (!operand_.plain) return {0, row, depth / operand_.line(), batch};
  const auto& [view, is_transposed, rows, columns] = *operand_.plain;
  if (sizes_.is_convolution) {
    const Coordinates pixel =
        unflatten(row, Shape{only_run(view.axes[0]).size, rows.outputs, columns.outputs});
    const Coordinates tap = unflatten(depth, Shape{rows.size, columns.size, sizes_.run});
    return {batch * sizes_.run + tap[2],
            pixel[2] * columns.stride - columns.before,
            pixel[1] * rows.stride - rows.before,
            pixel[0],
            tap[1] * columns.dilation,
            tap[0] * rows.dilation};
  }
  Coordinates at = is_transposed ? Coordinates{row, depth} : Coordinates{depth, row};
  const Coordinates digits = digits_of(batch, view.axes[0]);
  for (size_t i = 0; i < digits.size(); ++i) {
    if (view.axes[0][i].stride != 0) at.push_back(digits[i]);
  }
  return at;
}

void TileCopier::copy(const Index& turn, const Index& batch, const Index& row,
                      const Index& depth) const {
  const auto& [ring, offset, rows, whole_depth] = target_;
  const int64_t panel_bytes = operand_.lines(rows, whole_depth) * operand_.line_bytes;
  for (int64_t panel = 0; panel < operand_.panels(rows, whole_depth); ++panel) {
    const int64_t step = panel * operand_.line();
    ring.copy(turn, offset + panel * panel_bytes, view_,
              operand_.is_transposed() ? coordinates(batch, row + step, depth)
                                       : coordinates(batch, row, depth + step));
  }
}

shader::Tile TileCopier::tile(const Index& turn) const {
  return {target_.ring.buffer(), target_.ring.first_byte(turn) + target_.offset,
          operand_.line_bytes, operand_.lines(target_.rows, target_.depth),
          operand_.is_transposed()};
}

Jobs::Jobs(int64_t all, const shader::Crew& crew, const Capabilities& device)
    : count(all), groups(std::min<int64_t>(all, int64_t{device.compute_units} * crew.residents)) {}

int64_t Jobs::most_of_a_group() const { return ceil_div(count, groups); }

std::vector<Product::Row> own_tile_rows(const Product& product, const Index& first,
                                        const Index& thread) {
  using namespace matrix;
  const Index row = first + thread / kSubgroup % (shader::kSquadRows / kTileRows) * kTileRows +
                    thread / kQuad % (kTileRows / 2);
  return {product.row(row), product.row(row + kTileRows / 2)};
}

}  // namespace litejet::kernels
