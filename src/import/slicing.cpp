// Ops that cut pieces out of a tensor, or replace one.
#include <algorithm>
#include <numeric>

#include "import/families.h"
#include "import/scope.h"

namespace litejet::import {
namespace {

constexpr std::string_view kOutOfRange = "the slice is out of range";

/// A size of -1 takes the rest of the axis.
Size slice_count(const Size& size, const Size& rest) {
  // One that could be any negative number is taken for a position that has gone wrong.
  return size.least() == -1 ? size + is_negative(size) * (rest + 1) : size;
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
    Padded x = scope.padded(0);
    const Sizes starts = scope.sizes(1);
    const Sizes asked = scope.sizes(2);
    require(asked.size() == x.rank() && starts.size() == x.rank(), "its bounds do not fit rank {}",
            x.rank());
    std::vector<Scope::Order> orders;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      const Size& start = starts[axis];
      const Size count = slice_count(asked[axis], x.length(axis) - start);
      // An empty slice may start anywhere.
      if (count != 0)
        orders.insert(orders.end(), {{0, start}, {0, count}, {start, x.length(axis) - count}});
      // One that fills the axis can start only at 0.
      x = live_slice(x, axis, count == x.length(axis) && !start.known() ? 0 : start, count);
    }
    scope.check_order(orders, kOutOfRange);
    scope.set(x);
  };
}

/// One entry of a strided slice, in NumPy's terms.
struct Subscript {
  std::optional<Size> begin;
  std::optional<Size> end;
  int64_t step = 1;
  bool is_index = false;
};

Padded apply_subscript(const Scope& scope, const Padded& x, size_t axis, const Subscript& subscript,
                       bool end_is_offset) {
  const Size size = x.length(axis);
  const int64_t step = subscript.step;
  require(step != 0, "a stride is zero");
  const Size low = step > 0 ? 0 : -1;
  const Size high = size + low;
  const auto resolve = [&](const Size& at) {
    return clamp(at + is_negative(at) * size, low, high);
  };
  const Size first = step > 0 ? low : high;
  const Size past = step > 0 ? high : low;
  const Size begin = subscript.begin ? resolve(*subscript.begin) : first;
  const Size end = subscript.end ? resolve(*subscript.end + (end_is_offset ? begin : 0)) : past;
  const auto count_over = [&](const Size& span) {
    return (maximum(step > 0 ? span : 0 - span, 0) + (std::abs(step) - 1)) / std::abs(step);
  };
  Size count = count_over(end - begin);
  // A window that moves keeps its size, unless an end of the axis cuts it.
  int64_t window = 0;
  if (subscript.begin && subscript.end && !subscript.begin->known()) {
    const Size span = *subscript.end - (end_is_offset ? 0 : *subscript.begin);
    if (span.known() && (!end_is_offset || step > 0)) window = count_over(span).least();
  }
  if (subscript.is_index || window == 1) {
    scope.check_order({{1, count}}, kOutOfRange);
    count = 1;
  } else if (window > 1) {
    count = minimum(count, window);
  }
  return live_slice(x, axis, begin, count, step);
}

Lowering import_strided_slice(Op& op) {
  op.expect_same_type({0});
  for (size_t i = 1; i <= 3; ++i) op.sets_shape(i);
  return [params = op.params<host::StridedSliceParams>()](Scope& scope) {
    Padded x = scope.padded(0);
    const Sizes begins = scope.sizes(1);
    const Sizes ends = scope.sizes(2);
    const Shape steps = scope.ints(3);
    require(ends.size() == begins.size() && steps.size() == begins.size() && begins.size() < 32,
            "its bounds have different lengths");
    Sizes shape;
    size_t axis = 0;
    const auto keep_axes_until = [&](size_t end) {
      while (axis < end) shape.push_back(x.length(axis++));
    };
    for (size_t i = 0; i < begins.size(); ++i) {
      const auto has = [](int mask, size_t bit) { return ((mask >> bit) & 1) != 0; };
      if (has(params.ellipsis_mask, i)) {
        size_t later = 0;
        for (size_t j = i + 1; j < begins.size(); ++j)
          later += has(params.new_axis_mask, j) ? 0 : 1;
        keep_axes_until(x.rank() - std::min(later, x.rank()));
      } else if (has(params.new_axis_mask, i)) {
        shape.emplace_back(1);
      } else {
        require(axis < x.rank(), "it has more bounds than its input has axes");
        Subscript subscript{.step = steps[i], .is_index = has(params.shrink_axis_mask, i)};
        if (!has(params.begin_mask, i)) subscript.begin = begins[i];
        if (!has(params.end_mask, i) && !subscript.is_index) subscript.end = ends[i];
        x = apply_subscript(scope, x, axis, subscript, params.end_is_offset);
        if (subscript.is_index) {
          ++axis;
        } else {
          keep_axes_until(axis + 1);
        }
      }
    }
    keep_axes_until(x.rank());
    scope.set(live_reshape(x, shape));
  };
}

void set_pieces(const Scope& scope, const Padded& x, size_t axis, Sizes sizes, bool drops_axis) {
  const Size rest = x.length(axis) - std::accumulate(sizes.begin(), sizes.end(), Size());
  const auto open = std::ranges::find(sizes, Size(-1));
  const std::string problem = text("its pieces do not make up axis {}", axis);
  require(sizes.size() == scope.op().outputs().size(), "{}", problem);
  std::vector<Scope::Order> orders;
  if (open != sizes.end()) {
    *open = rest - 1;
  } else {
    orders = {{rest, 0}, {0, rest}};
  }
  for (const Size& size : sizes) orders.push_back({0, size});
  scope.check_order(orders, problem);
  Sizes without_axis = x.lengths();
  without_axis.erase(without_axis.begin() + static_cast<ptrdiff_t>(axis));
  Size start;
  for (size_t i = 0; i < sizes.size(); start = start + sizes[i++]) {
    const Padded piece = live_slice(x, axis, start, sizes[i]);
    scope.set(drops_axis ? live_reshape(piece, without_axis) : piece, i);
  }
}

Lowering import_split(Op& op) {
  op.sets_shape(0);
  op.expect_same_type({1});
  return [](Scope& scope) {
    const Padded x = scope.padded(1);
    const size_t axis = resolve_axis(scope.one_int(0), x.rank());
    const auto& outputs = scope.op().outputs();
    set_pieces(scope, x, axis, Sizes(outputs.size(), x.length(axis) / std::ssize(outputs)), false);
  };
}

Lowering import_split_v(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  op.sets_shape(2);
  return [](Scope& scope) {
    const Padded x = scope.padded(0);
    set_pieces(scope, x, resolve_axis(scope.one_int(2), x.rank()), scope.sizes(1), false);
  };
}

Lowering import_unpack(Op& op) {
  op.expect_same_type({0});
  return [params = op.params<host::PackParams>()](Scope& scope) {
    const Padded x = scope.padded(0);
    set_pieces(scope, x, resolve_axis(params.axis, x.rank()), Sizes(scope.op().outputs().size(), 1),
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
              {"SLICE", kAnyKind, import_slice},
              {"SPLIT", kAnyKind, import_split, "", 1},
              {"SPLIT_V", kAnyKind, import_split_v},
              {"STRIDED_SLICE", kAnyKind, import_strided_slice},
              {"UNPACK", kAnyKind, import_unpack},
          }};
}

}  // namespace litejet::import
