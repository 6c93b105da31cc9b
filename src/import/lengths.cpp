#include "import/lengths.h"

#include <algorithm>

namespace litejet::import {
namespace {

constexpr std::string_view kMismatch = "its operands' lengths differ";

void follow_elements(Scope& scope, const Lowering& lowering) {
  const Op& op = scope.op();
  std::vector<Padded> operands;
  for (size_t i = 0; i < op.inputs().size(); ++i) operands.push_back(scope.padded(i));
  // The one such op that does not broadcast from the right: a vector picks whole rows.
  if (op.name() == "SELECT" && operands[0].rank() == 1) {
    while (operands[0].rank() < operands[1].rank()) operands[0] = live_expand(operands[0], 1);
  }
  const Sizes lengths = broadcast_together(scope, operands);
  Shape shape;
  for (size_t i = 0; i < operands.size(); ++i) {
    scope.stand_in(i, operands[i]);
    shape = graph::broadcast_shapes(shape, operands[i].shape());
  }
  scope.check_only_within({broadcast(scalar_like(operands[0], 0), shape), lengths});
  lowering(scope);
  for (size_t i = 0; i < op.outputs().size(); ++i) {
    require(scope.output(i).shape() == shape, "it cannot follow a length computed on the device");
    scope.cut(lengths, i);
  }
}

}  // namespace

OpFamily element_by_element(OpFamily family) {
  for (OpEntry& entry : family.ops) {
    entry.import = [import = entry.import](Op& op) -> Lowering {
      return [lowering = import(op)](Scope& scope) {
        scope.has_live_input() ? follow_elements(scope, lowering) : lowering(scope);
      };
    };
  }
  return family;
}

OpEntry over_leading_axes(size_t rank, OpEntry entry) {
  entry.import = [rank, import = entry.import](Op& op) -> Lowering {
    return [rank, lowering = import(op)](Scope& scope) {
      const Padded x = scope.padded(0);
      const Sizes lengths = x.lengths();
      const auto leading = static_cast<ptrdiff_t>(x.rank() - std::min(rank, x.rank()));
      if (graph::known({lengths.begin() + leading, lengths.end()})) scope.stand_in(0, x);
      lowering(scope);
      for (size_t i = 0; !x.is_full() && i < scope.op().outputs().size(); ++i) {
        Sizes result = scope.output(i).lengths();
        std::copy_n(lengths.begin(), leading, result.begin());
        scope.cut(result, i);
      }
    };
  };
  return entry;
}

Scalar stored_zero(const TensorInfo& info) {
  const std::vector<int64_t>& zeros = info.quantization.zero_points;
  if (!info.is(kQuantized)) return {};
  require(std::ranges::count(zeros, zeros.at(0)) == std::ssize(zeros), "its zero points differ");
  return {ScalarType::Int, zeros[0]};
}

Size broadcast_length(const Scope& scope, const Size& a, const Size& b) {
  if (a == 1 || b == 1) return a * b;
  if (a.known() && b.known()) return graph::broadcast_shapes({a.least()}, {b.least()})[0];
  if (scope.assumes_equal(a, b)) return b.known() ? b : a;
  Size length = a.known() ? a : b;
  if (!length.known()) length = maximum(a, b) * clamp(minimum(a, b), 0, 1);
  const auto misfit = [&](const Size& x) { return minimum(distance(x, length), distance(x, 1)); };
  scope.check_order({{misfit(a), 0}, {misfit(b), 0}}, kMismatch);
  return length;
}

Sizes broadcast_together(const Scope& scope, std::vector<Padded>& operands, size_t kept_axes) {
  size_t rank = kept_axes;
  for (const Padded& x : operands) rank = std::max(rank, x.rank());
  Sizes lengths(rank - kept_axes, 1);
  for (size_t axis = 0; axis < lengths.size(); ++axis) {
    std::vector<std::pair<Padded*, size_t>> sharing;
    int64_t capacity = 0;
    for (Padded& x : operands) {
      if (axis + x.rank() < rank || x.length(axis + x.rank() - rank) == 1) continue;
      const size_t own = sharing.emplace_back(&x, axis + x.rank() - rank).second;
      lengths[axis] = broadcast_length(scope, lengths[axis], x.length(own));
      capacity = std::max(capacity, x.size(own));
    }
    const Size& length = lengths[axis];
    capacity = length.known().value_or(std::clamp<int64_t>(length.most(), 0, capacity));
    for (const auto& [x, own] : sharing) {
      Sizes stretched = x->lengths();
      Shape shape = x->shape();
      shape[own] = capacity;
      Tensor elements = fit(*x, shape);
      if (!scope.assumes_equal(stretched[own], length) && capacity > 0) {
        const Tensor last = (stretched[own] - 1).value(scope.graph());
        elements = gather(elements, minimum(iota(scope.graph(), capacity), last), own);
      }
      if (elements.id() == x->id() && stretched[own] == length) continue;
      stretched[own] = length;
      *x = {elements, stretched};
    }
  }
  return lengths;
}

Size common_length(const Scope& scope, const Size& a, const Size& b) {
  scope.check_order({{a, b}, {b, a}}, kMismatch);
  return b.known() ? b : a;
}

Padded checked_broadcast(const Scope& scope, const Padded& x, const Sizes& sizes) {
  if (const std::optional<Shape> shape = known(sizes); shape && x.is_full())
    return broadcast(x, *shape);
  require(x.rank() <= sizes.size(), "rank {} does not broadcast to rank {}", x.rank(),
          sizes.size());
  std::vector<Padded> both{x, {broadcast(scalar_like(x, 0), capacity_for(sizes)), sizes}};
  const Sizes lengths = broadcast_together(scope, both);
  std::vector<Scope::Order> orders;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    orders.insert(orders.end(),
                  {{0, sizes[axis]}, {lengths[axis], sizes[axis]}, {sizes[axis], lengths[axis]}});
  scope.check_order(orders, "its input does not broadcast to that shape");
  return {broadcast(both[0], graph::broadcast_shapes(both[0].shape(), both[1].shape())), sizes};
}

Padded checked_reshape(const Scope& scope, const Padded& x, Sizes sizes) {
  if (const std::optional<Shape> shape = known(sizes); shape && x.is_full())
    return reshape(x, *shape);
  // What both shapes have in common needs no division, and no check.
  Sizes own = x.lengths();
  Sizes others;
  for (const Size& size : sizes) {
    if (const auto same = std::ranges::find(own, size); same != own.end()) {
      own.erase(same);
    } else if (size != -1) {
      others.push_back(size);
    }
  }
  capacity_for(others);  // declines sizes that could be anything, even -1
  if (const auto open = std::ranges::find(sizes, Size(-1)); open != sizes.end())
    *open = product(own) / product(others);
  const Size count = product(x.lengths());
  std::vector<Scope::Order> orders{{count, product(sizes)}, {product(sizes), count}};
  for (const Size& size : sizes) orders.push_back({0, size});
  scope.check_order(orders, "the new shape has another number of elements");
  return live_reshape(x, sizes, [&](const Size& a, const Size& b) {
    return a == b || (a.most() == b.most() && scope.assumes_equal(a, b));
  });
}

}  // namespace litejet::import
