// StableHLO's gather and scatter, which move a window of a tensor for each vector of indices.
#include <algorithm>

#include "host/stablehlo_params.h"
#include "import/combiner.h"
#include "import/families.h"
#include "import/limits.h"
#include "import/positions.h"

namespace litejet::import {
namespace {

/// How the windows of a tensor are laid out in another: a gather's result, or a scatter's updates.
struct Layout {
  Axes window_axes;  ///< Of that other. The rest are those of the indices
  Axes dropped;      ///< The tensor's axes that the other lacks
  Axes indexed;      ///< The tensor's axis for each entry of a vector
  int64_t vector_axis = 0;
};

Axes listed_axes(const host::AxisList& list) {
  require(list.count >= 0 && list.count <= std::ssize(list.values), "it lists too many axes");
  return {list.values.begin(), list.values.begin() + list.count};
}

/// The axes below `rank` that are not listed.
Axes other_axes(const Axes& listed, size_t rank) {
  Axes others = graph::all_axes(rank);
  std::erase_if(others, [&](size_t axis) { return std::ranges::count(listed, axis) > 0; });
  require(others.size() + listed.size() == rank, "the axes [{}] do not fit rank {}", join(listed),
          rank);
  return others;
}

/// The windows as rows of the tensor: axes that both end with, and that are moved whole, are one.
class Rows {
 public:
  /// `sizes` are the window's, for each axis that is not dropped.
  Rows(const Layout& layout, const Shape& whole, Tensor indices, const Shape& sizes)
      : layout_(layout), whole_(whole), kept_(other_axes(layout.dropped, whole.size())) {
    require(layout.vector_axis >= 0 && layout.vector_axis <= std::ssize(indices.shape()) &&
                sizes.size() == kept_.size() && sizes.size() == layout.window_axes.size() &&
                std::ranges::is_sorted(layout.window_axes),
            "its axes do not fit its operands");
    const auto vector_axis = static_cast<size_t>(layout.vector_axis);
    indices_ = vector_axis == indices.rank() ? expand(indices, vector_axis) : indices;
    require(indices_.size(vector_axis) == std::ssize(layout.indexed),
            "its indices have {} entries, not {}", indices_.size(vector_axis),
            layout.indexed.size());
    other_axes(layout.indexed, whole.size());
    shape_.resize(indices_.rank() - 1 + sizes.size(), 1);
    const Axes batch = other_axes(layout.window_axes, shape_.size());
    for (size_t i = 0; i < batch.size(); ++i)
      shape_[batch[i]] = indices_.size(i + (i >= vector_axis ? 1 : 0));
    starts_shape_ = shape_;
    for (size_t i = 0; i < sizes.size(); ++i) shape_[layout.window_axes[i]] = sizes[i];
    require_within_limits(shape_);
    while (inner_ < sizes.size() && is_moved_whole(sizes.size() - 1 - inner_)) ++inner_;
    starts_shape_.resize(shape_.size() - inner_);
  }

  /// That of all the windows together.
  const Shape& shape() const { return shape_; }
  Tensor rows_of(Tensor x) const {
    return reshape(x, merge_leading(whole_, static_cast<int64_t>(whole_.size() - inner_)));
  }

  /// With `clamps`, a window moves until it fits. Otherwise a row outside the tensor is -1.
  Tensor positions(bool clamps) const {
    graph::Graph& graph = indices_.graph();
    Tensor position = scalar(graph, Type::Int32, {});
    Tensor is_inside = scalar(graph, Type::Bool, {ScalarType::Bool, 1});
    for (size_t axis = 0; axis < whole_.size() - inner_; ++axis) {
      const auto size = static_cast<double>(whole_[axis]);
      Tensor at = scalar(graph, Type::Int32, {});
      double reach = 1;
      if (const auto kept = std::ranges::find(kept_, axis); kept != kept_.end()) {
        const size_t own = layout_.window_axes[static_cast<size_t>(kept - kept_.begin())];
        at = along(iota(graph, shape_[own]), own, starts_shape_.size());
        reach = static_cast<double>(shape_[own]);
      }
      require(reach <= size || !clamps, "its window does not fit {}", describe(whole_));
      at = at + (clamps ? start(axis, 0, size - reach) : start(axis, -reach, size));
      if (!clamps) is_inside = is_inside & less_equal(0, at) & less(at, size);
      position = position * size + at;
    }
    return broadcast(clamps ? position : select(is_inside, position, -1),
                     {shape_.begin(), shape_.begin() + std::ssize(starts_shape_)});
  }

 private:
  bool is_moved_whole(size_t i) const {
    const size_t axis = kept_[i];
    const size_t own = layout_.window_axes[i];
    return axis + inner_ + 1 == whole_.size() && own + inner_ + 1 == shape_.size() &&
           shape_[own] == whole_[axis] && std::ranges::count(layout_.indexed, axis) == 0;
  }

  Tensor start(size_t axis, double least, double most) const {
    const auto entry = std::ranges::find(layout_.indexed, axis);
    if (entry == layout_.indexed.end()) return scalar(indices_.graph(), Type::Int32, {});
    const Tensor starts = slice(indices_, static_cast<size_t>(layout_.vector_axis),
                                entry - layout_.indexed.begin(), 1);
    return cast(clamp(reshape(starts, starts_shape_), least, most), Type::Int32);
  }

  const Layout& layout_;
  Shape whole_;
  Axes kept_;
  Tensor indices_;
  Shape shape_;
  Shape starts_shape_;  ///< Without the inner axes, and 1 along the window's others
  size_t inner_ = 0;    ///< The number of axes within a row
};

Lowering import_windowed_gather(Op& op) {
  op.expect_same_type({0});
  op.expect(1, kInteger);
  const auto params = op.params<host::StablehloGatherParams>();
  const Layout layout{listed_axes(params.axes.window), listed_axes(params.axes.dropped),
                      listed_axes(params.axes.indexed), params.axes.vector_axis};
  return [layout, listed = params.sizes](Scope& scope) {
    const Tensor x = scope.input(0);
    Shape sizes;
    for (const size_t axis : other_axes(layout.dropped, x.rank())) sizes.push_back(listed.at(axis));
    const Rows rows(layout, x.shape(), scope.input(1), sizes);
    scope.set(reshape(gather(rows.rows_of(x), rows.positions(true), 0), rows.shape()));
  };
}

Lowering import_scatter(Op& op) {
  op.expect_same_type({0, 2});
  op.expect(1, kInteger);
  const auto params = op.params<host::StablehloScatterParams>();
  const Layout layout{listed_axes(params.axes.window), listed_axes(params.axes.dropped),
                      listed_axes(params.axes.indexed), params.axes.vector_axis};
  std::optional<ScalarOp> combine = read_combiner(op, params.subgraph);
  require(combine != ScalarOp::And && combine != ScalarOp::Or, "it combines bits");
  if (combine && op.output().is(kBool)) combine = logical(*combine);
  return [layout, combine](Scope& scope) {
    // Only an order needs the values of unsigned integers, and not their bits.
    const auto operand = [&](size_t i) {
      return scope.op().output().is(kUnsigned) ? scope.real(i) : scope.input(i);
    };
    const Tensor x = operand(0);
    const Tensor updates = operand(2);
    Shape sizes;
    other_axes(layout.window_axes, updates.rank());
    for (const size_t axis : layout.window_axes) sizes.push_back(updates.size(axis));
    const Rows rows(layout, x.shape(), scope.input(1), sizes);
    require(rows.shape() == updates.shape(), "its updates have the shape {}, not {}",
            describe(updates.shape()), describe(rows.shape()));
    scope.set(
        reshape(scatter(combine, rows.rows_of(x), rows.positions(false), updates), x.shape()));
  };
}

}  // namespace

OpFamily windowed_indexing_ops() {
  return {
      "Indexing by windows",
      false,
      {
          {"STABLEHLO_GATHER", kAnyKind, import_windowed_gather, "A window moves until it fits"},
          {"STABLEHLO_SCATTER", kNumber | kUnsigned | kBool, import_scatter,
           "Updates outside the tensor are dropped"},
      }};
}

}  // namespace litejet::import
