// Ops that cut pieces out of a tensor, or replace one.
#include <algorithm>
#include <numeric>

#include "base/integers.h"
#include "import/families.h"
#include "import/scope.h"

namespace litejet::import {
namespace {

Tensor element(Tensor vector, size_t i) {
  return reshape(slice(reshape(vector, {vector.size()}), 0, static_cast<int64_t>(i), 1), {});
}

Lowering import_slice(Op& op) {
  op.expect_same_type({0});
  op.expect(1, kInteger);
  op.sets_shape(2);
  // With its sizes fixed, a slice can move from call to call under one plan.
  const TensorInfo& sizes = op.input(2);
  bool has_fixed_sizes = sizes.constant.has_value();
  for (int64_t i = 0; has_fixed_sizes && i < element_count(sizes.shape); ++i) {
    has_fixed_sizes = read_element(sizes.type, sizes.dense_data().view, i).bits >= 0;
  }
  if (!has_fixed_sizes) op.sets_shape(1);
  return [](Scope& scope) {
    Tensor x = scope.input(0);
    const Tensor starts = scope.input(1);
    const Shape counts = scope.ints(2);
    require(counts.size() == x.rank() && starts.size() == std::ssize(counts),
            "its bounds do not fit rank {}", x.rank());
    if (const auto known = known_values(starts)) {
      for (size_t axis = 0; axis < counts.size(); ++axis) {
        const int64_t start = (*known)[axis].bits;
        x = slice(x, axis, start, counts[axis] == -1 ? x.size(axis) - start : counts[axis]);
      }
    } else {
      Shape room = x.shape();
      for (size_t axis = 0; axis < counts.size(); ++axis) {
        room[axis] -= counts[axis];
        if (room[axis] == 0) continue;
        x = gather(x, iota(scope.graph(), counts[axis]) + cast(element(starts, axis), Type::Int32),
                   axis);
      }
      scope.check(
          less_equal(0, starts) & less_equal(starts, integers(scope.graph(), room, starts.type())),
          "the slice is out of range");
    }
    scope.set(x);
  };
}

/// One entry of a strided slice, in NumPy's terms.
struct Subscript {
  std::optional<int64_t> begin;
  std::optional<int64_t> end;
  int64_t step = 1;
};

Tensor apply_subscript(Tensor x, size_t axis, const Subscript& subscript, bool end_is_offset) {
  const int64_t size = x.size(axis);
  const int64_t step = subscript.step;
  require(step != 0, "a stride is zero");
  const int64_t first = step > 0 ? 0 : size - 1;
  const int64_t past = step > 0 ? size : -1;
  const auto resolve = [&](int64_t at) {
    return std::clamp(at < 0 ? at + size : at, std::min(first, past), std::max(first, past));
  };
  const int64_t begin = subscript.begin ? resolve(*subscript.begin) : first;
  const int64_t end = subscript.end ? resolve(*subscript.end + (end_is_offset ? begin : 0)) : past;
  return slice(x, axis, begin,
               std::max<int64_t>(0, ceil_div(step > 0 ? end - begin : begin - end, std::abs(step))),
               step);
}

Lowering import_strided_slice(Op& op) {
  op.expect_same_type({0});
  for (size_t i = 1; i <= 3; ++i) op.sets_shape(i);
  return [params = op.params<host::StridedSliceParams>()](Scope& scope) {
    Tensor x = scope.input(0);
    const Shape begins = scope.ints(1);
    const Shape ends = scope.ints(2);
    const Shape steps = scope.ints(3);
    require(ends.size() == begins.size() && steps.size() == begins.size() && begins.size() < 32,
            "its bounds have different lengths");
    Shape shape;
    size_t axis = 0;
    const auto keep_axes_until = [&](size_t end) {
      while (axis < end) shape.push_back(x.size(axis++));
    };
    for (size_t i = 0; i < begins.size(); ++i) {
      const auto has = [](int mask, size_t bit) { return ((mask >> bit) & 1) != 0; };
      if (has(params.ellipsis_mask, i)) {
        size_t later = 0;
        for (size_t j = i + 1; j < begins.size(); ++j)
          later += has(params.new_axis_mask, j) ? 0 : 1;
        keep_axes_until(x.rank() - std::min(later, x.rank()));
      } else if (has(params.new_axis_mask, i)) {
        shape.push_back(1);
      } else {
        require(axis < x.rank(), "it has more bounds than its input has axes");
        Subscript subscript{.step = steps[i]};
        if (!has(params.begin_mask, i)) subscript.begin = begins[i];
        if (!has(params.end_mask, i) && !has(params.shrink_axis_mask, i)) subscript.end = ends[i];
        x = apply_subscript(x, axis, subscript, params.end_is_offset);
        if (has(params.shrink_axis_mask, i)) {
          x = slice(x, axis++, 0, 1);
        } else {
          keep_axes_until(axis + 1);
        }
      }
    }
    keep_axes_until(x.rank());
    scope.set(reshape(x, shape));
  };
}

void set_pieces(const Scope& scope, Tensor x, size_t axis, Shape sizes, bool drops_axis) {
  const int64_t total = std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
  const auto open = std::ranges::find(sizes, -1);
  if (open != sizes.end()) *open = x.size(axis) - (total + 1);
  require(
      sizes.size() == scope.op().outputs().size() && (open != sizes.end() || total == x.size(axis)),
      "pieces of {} do not make up an axis of {}", describe(sizes), x.size(axis));
  Shape without_axis = x.shape();
  without_axis.erase(without_axis.begin() + static_cast<ptrdiff_t>(axis));
  int64_t start = 0;
  for (size_t i = 0; i < sizes.size(); start += sizes[i++]) {
    const Tensor piece = slice(x, axis, start, sizes[i]);
    scope.set(drops_axis ? reshape(piece, without_axis) : piece, i);
  }
}

Lowering import_split(Op& op) {
  op.sets_shape(0);
  op.expect_same_type({1});
  return [](Scope& scope) {
    const Tensor x = scope.input(1);
    const size_t axis = resolve_axis(scope.one_int(0), x.rank());
    const auto& outputs = scope.op().outputs();
    set_pieces(scope, x, axis, Shape(outputs.size(), x.size(axis) / std::ssize(outputs)), false);
  };
}

Lowering import_split_v(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  op.sets_shape(2);
  return [](Scope& scope) {
    const Tensor x = scope.input(0);
    set_pieces(scope, x, resolve_axis(scope.one_int(2), x.rank()), scope.ints(1), false);
  };
}

Lowering import_unpack(Op& op) {
  op.expect_same_type({0});
  return [params = op.params<host::PackParams>()](Scope& scope) {
    const Tensor x = scope.input(0);
    set_pieces(scope, x, resolve_axis(params.axis, x.rank()), Shape(scope.op().outputs().size(), 1),
               true);
  };
}

/// The CPU moves an update back until it fits. In a decoder's cache that would overwrite earlier
/// tokens in silence, so there the call fails.
Tensor check_room(const Scope& scope) {
  const Tensor start = scope.input(2);
  Shape room = scope.input(0).shape();
  require(scope.input(1).rank() == room.size() && start.size() == std::ssize(room),
          "its operands have different ranks");
  std::ranges::transform(room, scope.input(1).shape(), room.begin(), std::minus());
  const auto [entry, is_new] = scope.lowered().cache_checks.try_emplace({start.id(), room});
  if (is_new) {
    const Tensor at = reshape(start, {-1});
    const Tensor fits =
        less_equal(0, at) & less_equal(at, integers(scope.graph(), room, at.type()));
    entry->second = reshape(reduce(ScalarOp::And, fits, {0}), {});
    scope.check(entry->second, text("a position lies outside the cache, whose shape is {}",
                                    describe(scope.input(0).shape())));
  }
  return entry->second;
}

Lowering import_dynamic_update_slice(Op& op) {
  op.expect_same_type({0, 1});
  op.expect(2, kInteger);
  return [](Scope& scope) {
    const Tensor x = scope.input(0);
    const bool is_cache = scope.lowered().has_caches && x.node().is<graph::Input>();
    scope.set(update(x, scope.input(1), scope.input(2),
                     is_cache ? std::optional(check_room(scope)) : std::nullopt));
  };
}

}  // namespace

OpFamily slicing_ops() {
  return {"Slicing",
          true,
          {
              {"DYNAMIC_UPDATE_SLICE", kAnyKind, import_dynamic_update_slice,
               "In place, unless the old tensor has another reader"},
              {"SLICE", kAnyKind, import_slice,
               "With constant sizes, the start may be computed on the device"},
              {"SPLIT", kAnyKind, import_split, "", 1},
              {"SPLIT_V", kAnyKind, import_split_v},
              {"STRIDED_SLICE", kAnyKind, import_strided_slice},
              {"UNPACK", kAnyKind, import_unpack},
          }};
}

}  // namespace litejet::import
