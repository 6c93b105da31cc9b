#include "graph/padded.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/integers.h"

namespace litejet::graph {
namespace {

/// The order that undoes a view, if the view only transposes.
std::optional<Axes> undoing_order(const Node& view, const Shape& input) {
  Axes order;
  for (const Strided::Axis& source : view.as<Strided>().axes) {
    if (source.step != 1 || view.shape[source.from] != input[order.size()]) return std::nullopt;
    order.push_back(source.from);
  }
  return order.size() == view.shape.size() ? std::optional(order) : std::nullopt;
}

/// Selects behind any reshapes and transposes, where the kernel that makes the elements can do it.
Tensor select_at_source(Tensor condition, Tensor x, Tensor fill) {
  const Node& node = x.node();
  if (!node.is<Reshape, Strided>()) return select(condition, x, fill);
  const Tensor source(&x.graph(), node.inputs[0]);
  condition = broadcast(condition, x.shape());
  if (node.is<Reshape>())
    return reshape(select_at_source(reshape(condition, source.shape()), source, fill), x.shape());
  const std::optional<Axes> order = undoing_order(node, source.shape());
  if (!order) return select(condition, x, fill);
  return x.graph().add(node.primitive,
                       {select_at_source(transpose(condition, *order), source, fill)}, x.type(),
                       x.shape());
}

/// Plans of every capacity then read one copy of a table.
Tensor unfolded_slice(Tensor table, size_t axis, int64_t start, int64_t count, int64_t step) {
  const Tensor checked = slice(table, axis, start, count, step);
  Strided view;
  for (const size_t one : all_axes(table.rank())) view.axes.push_back({.from = one});
  view.axes[axis] = {axis, start, step};
  return table.graph().append(
      {view, {table.id()}, table.type(), checked.shape(), checked.node().origin});
}

/// With the shape of `other`, but along `axis`.
Tensor fit_beside(Tensor part, Tensor other, size_t axis) {
  Shape shape = other.shape();
  shape[axis] = part.size(axis);
  return fit(part, shape);
}

/// If the first and last parts are what lies around the others in one tensor, that is an update.
std::optional<Padded> as_update(const std::vector<Padded>& parts, size_t axis) {
  const std::optional<Padded::Piece>& head = parts.front().piece;
  const std::optional<Padded::Piece>& tail = parts.back().piece;
  if (parts.size() < 3 || !head || !tail || head->whole.id() != tail->whole.id() ||
      head->lengths != tail->lengths || head->axis != axis || tail->axis != axis)
    return std::nullopt;
  const Tensor whole = head->whole;
  Tensors between;
  for (const Padded& part : std::span(parts).subspan(1, parts.size() - 2)) {
    if (!part.is_full(axis)) return std::nullopt;
    between.push_back(fit_beside(part, whole, axis));
  }
  const Tensor middle = concat(between, axis);
  Sizes start(whole.rank());
  start[axis] = parts.front().length(axis);
  if (head->start != 0 || tail->start != start[axis] + middle.size(axis) ||
      tail->start + parts.back().length(axis) != head->lengths[axis] ||
      middle.size(axis) > whole.size(axis))
    return std::nullopt;
  return Padded(update(whole, middle, vector_of(whole.graph(), start)), head->lengths);
}

}  // namespace

Padded::Padded(Tensor tensor, Sizes lengths) : lengths_(std::move(lengths)) {
  require(lengths_.size() == tensor.rank(), "{} lengths do not fit the shape {}", lengths_.size(),
          describe(tensor.shape()));
  Shape shape = tensor.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Size& length = lengths_[axis];
    shape[axis] = length.known().value_or(std::clamp<int64_t>(length.most(), 0, shape[axis]));
  }
  Tensor::operator=(fit(tensor, shape));
  if (known(lengths_)) lengths_.clear();
}

Sizes Padded::lengths() const {
  return is_full() ? Sizes(shape().begin(), shape().end()) : lengths_;
}

Tensor fit(Tensor tensor, const Shape& shape) {
  if (tensor.shape() == shape) return tensor;
  Shape after(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    tensor = slice(tensor, axis, 0, std::min(shape[axis], tensor.size(axis)));
    after[axis] = shape[axis] - tensor.size(axis);
  }
  return pad(tensor, Shape(shape.size()), after, scalar_like(tensor, 0));
}

Shape capacity_for(const Sizes& sizes) {
  constexpr int64_t kMaxCapacity = 1 << 24;
  Shape shape;
  for (const Size& size : sizes) {
    require(size.known() || size.most() <= kMaxCapacity,
            "its output's shape depends on values computed on the device, which have no bound");
    shape.push_back(size.known().value_or(std::max<int64_t>(size.most(), 0)));
  }
  return shape;
}

Axes all_axes(size_t rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::optional<Tensor> live_elements(const Padded& x, const Axes& axes) {
  std::optional<Tensor> all;
  for (const size_t axis : axes) {
    if (x.is_full(axis)) continue;
    const Tensor is_live =
        along(less(iota(x.graph(), x.size(axis)), x.length(axis).value(x.graph())), axis, x.rank());
    all = all ? *all & is_live : is_live;
  }
  return all;
}

Padded masked(const Padded& x, const Axes& axes, Tensor fill) {
  const std::optional<Tensor> is_live = live_elements(x, axes);
  if (!is_live) return x;
  return {select_at_source(*is_live, x, reshape(cast(fill, x.type()), {})), x.lengths()};
}

Padded masked(const Padded& x, const Axes& axes, Scalar fill) {
  if (x.is_full() || (axes.size() == 1 && axes[0] == x.zeroed_axis && fill.bits == 0)) return x;
  return masked(x, axes, scalar(x.graph(), x.type(), fill));
}

Tensor live_reduce(ScalarOp op, const Padded& x, const Axes& axes) {
  return reduce(op, masked(x, axes, identity_of(op, x.type())), axes);
}

Padded live_slice(const Padded& x, size_t axis, const Size& start, const Size& count,
                  int64_t step) {
  if (start == 0 && step == 1 && count == x.length(axis)) return x;
  if (x.is_full() && start.known() && count.known())
    return slice(x, axis, start.least(), count.least(), step);
  const int64_t size = x.size(axis);
  const int64_t room = step > 0 ? size - std::clamp<int64_t>(start.least(), 0, size)
                                : std::clamp<int64_t>(start.most(), -1, size - 1) + 1;
  const int64_t capacity = std::clamp<int64_t>(count.most(), 0, ceil_div(room, std::abs(step)));
  Tensor elements;
  if (start.known() && !count.known() && capacity > 0 && x.node().is<Constant>()) {
    elements = unfolded_slice(x, axis, start.least(), capacity, step);
  } else if (start.known()) {
    elements = slice(x, axis, start.least(), capacity, step);
  } else {
    Tensor positions = start.value(x.graph());
    if (capacity != 1)
      positions = positions + iota(x.graph(), capacity) * static_cast<double>(step);
    elements = gather(x, reshape(positions, {capacity}), axis);
  }
  Sizes lengths = x.lengths();
  lengths[axis] = count;
  Padded result(elements, lengths);
  if (step == 1) result.piece = {x, x.lengths(), axis, start};
  return result;
}

Padded live_concat(const std::vector<Padded>& parts, size_t axis) {
  if (std::ranges::all_of(parts, [](const Padded& part) { return part.is_full(); }))
    return concat({parts.begin(), parts.end()}, axis);
  if (const std::optional<Padded> updated = as_update(parts, axis)) return *updated;
  Graph& graph = parts[0].graph();
  Tensors fitted;
  Size end;
  std::vector<std::pair<Size, Size>> gaps;  // where each would start in the result, and its size
  for (const Padded& part : parts) {
    fitted.push_back(fit_beside(part, parts[0], axis));
    end = end + part.length(axis);
    if (!part.is_full(axis) && &part != &parts.back())
      gaps.emplace_back(end, part.size(axis) - part.length(axis));
  }
  Tensor result = concat(fitted, axis);
  if (!gaps.empty()) {
    const Tensor at = iota(graph, std::clamp<int64_t>(end.most(), 0, result.size(axis)));
    Tensor positions = at;
    for (const auto& [start, size] : gaps)
      positions = positions + select(less(at, start.value(graph)), 0, size.value(graph));
    result = gather(result, positions, axis);
  }
  Sizes lengths = parts[0].lengths();
  lengths[axis] = end;
  return {result, lengths};
}

Padded live_pad(Padded x, const Sizes& before, const Sizes& after, Tensor fill) {
  const Shape most_before = capacity_for(before);
  Shape most_after = capacity_for(after);
  Sizes lengths = x.lengths();
  Axes grown;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (after[axis] != 0) grown.push_back(axis);
    lengths[axis] = before[axis] + lengths[axis] + after[axis];
  }
  Tensor padded = pad(masked(x, grown, fill), most_before, most_after, fill);
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (!before[axis].known())
      padded = live_slice(padded, axis, most_before[axis] - before[axis], lengths[axis]);
  }
  return {padded, lengths};
}

Padded live_transpose(const Padded& x, const Axes& order) {
  const Tensor elements = transpose(x, order);
  Sizes lengths;
  for (const size_t axis : order) lengths.push_back(x.length(axis));
  Padded result(elements, lengths);
  if (x.zeroed_axis) result.zeroed_axis = std::ranges::find(order, *x.zeroed_axis) - order.begin();
  return result;
}

Padded live_expand(const Padded& x, size_t axis) {
  Sizes lengths = x.lengths();
  lengths.insert(lengths.begin() + static_cast<ptrdiff_t>(axis), 1);
  return {expand(x, axis), lengths};
}

}  // namespace litejet::graph
