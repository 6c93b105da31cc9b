#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "graph/ops.h"

namespace litejet::graph {
namespace {

Strided unchanged_axes(size_t rank) {
  Strided strided;
  for (size_t axis = 0; axis < rank; ++axis) strided.axes.push_back({.from = axis});
  return strided;
}

/// A view that keeps every element in its order is only a reshape.
Tensor view(Tensor tensor, Strided strided, Shape shape) {
  bool keeps_order = element_count(shape) == tensor.size();
  size_t previous = 0;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    const Strided::Axis& source = strided.axes[axis];
    if (tensor.size(axis) == 1) continue;
    keeps_order = keeps_order && source.step == 1 && source.from >= previous;
    previous = source.from;
  }
  if (keeps_order) return reshape(tensor, std::move(shape));
  return tensor.graph().add(std::move(strided), {tensor}, tensor.type(), std::move(shape));
}

/// The slice that covers both, if `second` carries on where `first` ends along `axis`.
std::optional<Tensor> merge_slices(Tensor first, Tensor second, size_t axis) {
  const Node& a = first.node();
  const Node& b = second.node();
  if (!a.is<Strided>() || !b.is<Strided>() || a.inputs != b.inputs) return std::nullopt;
  Strided shifted = a.as<Strided>();
  for (Strided::Axis& source : shifted.axes)
    source.start += source.from == axis ? source.step * first.size(axis) : 0;
  if (shifted.axes != b.as<Strided>().axes) return std::nullopt;
  Shape shape = a.shape;
  shape[axis] += second.size(axis);
  return view({&first.graph(), a.inputs[0]}, a.as<Strided>(), shape);
}

int64_t count_between(const Shape& shape, size_t first, size_t end) {
  return element_count(std::span(shape).subspan(first, end - first));
}

}  // namespace

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  const Shape& shorter = a.size() > b.size() ? b : a;
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    int64_t& size = shape[shape.size() - shorter.size() + axis];
    if (size == 1) size = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != size) {
      fail("the shapes {} and {} do not broadcast", describe(a), describe(b));
    }
  }
  return shape;
}

Tensor broadcast(Tensor tensor, const Shape& shape) {
  if (broadcast_shapes(tensor.shape(), shape) != shape) {
    fail("the shape {} does not broadcast to {}", describe(tensor.shape()), describe(shape));
  }
  Strided strided;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    strided.axes.push_back(
        {shape.size() - tensor.rank() + axis, 0, tensor.size(axis) == 1 ? 0 : 1});
  }
  return view(tensor, std::move(strided), shape);
}

Tensor reshape(Tensor tensor, Shape shape) {
  const Shape asked = shape;
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = tensor.size() / std::max<int64_t>(element_count(shape), 1);
  }
  if (element_count(shape) != tensor.size()) {
    fail("the shape {} cannot be reshaped to {}", describe(tensor.shape()), describe(asked));
  }
  if (shape == tensor.shape()) return tensor;
  if (tensor.node().is<Reshape>() && !tensor.node().as<Reshape>().is_copy)
    tensor = {&tensor.graph(), tensor.node().inputs[0]};
  if (shape == tensor.shape()) return tensor;
  return tensor.graph().add(Reshape{}, {tensor}, tensor.type(), std::move(shape));
}

Tensor expand(Tensor tensor, size_t axis) {
  Shape shape = tensor.shape();
  shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), 1);
  return reshape(tensor, shape);
}

Tensor along(Tensor vector, size_t axis, size_t rank) {
  Shape shape(rank, 1);
  shape.at(axis) = vector.size();
  return reshape(vector, shape);
}

Tensor transpose(Tensor tensor, const Axes& order) {
  Axes all(tensor.rank());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(order, all)) {
    fail("[{}] is not an order of the axes of {}", join(order), describe(tensor.shape()));
  }
  Strided strided = unchanged_axes(tensor.rank());
  Shape shape;
  for (const size_t axis : order) {
    strided.axes[axis].from = shape.size();
    shape.push_back(tensor.size(axis));
  }
  return view(tensor, std::move(strided), std::move(shape));
}

Tensor slice(Tensor tensor, size_t axis, int64_t start, int64_t count, int64_t step) {
  const int64_t last = start + (count - 1) * step;
  if (count < 0 ||
      (count > 0 && (std::min(start, last) < 0 || std::max(start, last) >= tensor.size(axis)))) {
    fail("{} elements from {} lie outside axis {} of {}", count, start, axis,
         describe(tensor.shape()));
  }
  Strided strided = unchanged_axes(tensor.rank());
  strided.axes[axis] = {axis, start, step};
  Shape shape = tensor.shape();
  shape[axis] = count;
  return view(tensor, std::move(strided), std::move(shape));
}

Tensor pad(Tensor tensor, const Shape& before, const Shape& after, Tensor fill) {
  Shape shape = tensor.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(before.at(axis) >= 0 && after.at(axis) >= 0, "the padding of axis {} is negative",
            axis);
    shape[axis] += before[axis] + after[axis];
  }
  if (shape == tensor.shape()) return tensor;
  fill = reshape(cast(fill, tensor.type()), {});
  if (tensor.size() == 0) return broadcast(fill, shape);
  return tensor.graph().add(Pad{before}, {tensor, fill}, tensor.type(), std::move(shape));
}

Tensor pad_axis(Tensor tensor, size_t axis, int64_t before, int64_t after, Tensor fill) {
  Shape befores(tensor.rank());
  Shape afters(tensor.rank());
  befores.at(axis) = before;
  afters.at(axis) = after;
  return pad(tensor, befores, afters, fill);
}

Tensor concat(const Tensors& parts, size_t axis) {
  const Tensor first = parts.at(0);
  Shape shape = first.shape();
  shape.at(axis) = 0;
  Tensors filled;
  for (const Tensor part : parts) {
    Shape expected = first.shape();
    if (part.rank() == first.rank()) expected[axis] = part.size(axis);
    if (part.shape() != expected || part.type() != first.type()) {
      fail("{} and {} cannot be joined on axis {}", describe(first.shape()), describe(part.shape()),
           axis);
    }
    shape[axis] += part.size(axis);
    if (part.size() == 0) continue;
    if (const auto merged =
            filled.empty() ? std::nullopt : merge_slices(filled.back(), part, axis)) {
      filled.back() = *merged;
    } else {
      filled.push_back(part);
    }
  }
  if (filled.size() == 1) return filled[0];
  return first.graph().add(Concat{axis}, filled, first.type(), std::move(shape));
}

Tensor gather(Tensor tensor, Tensor positions, size_t axis, size_t batch_axes) {
  const Shape& whole = tensor.shape();
  const Shape& picks = positions.shape();
  const auto batch_end = static_cast<ptrdiff_t>(batch_axes);
  if (batch_axes > axis || batch_axes > picks.size() ||
      !std::equal(picks.begin(), picks.begin() + batch_end, whole.begin())) {
    fail("{} and {} do not share {} batch axes", describe(whole), describe(picks), batch_axes);
  }
  Shape shape = whole;
  shape.insert(shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis)), picks.begin() + batch_end,
               picks.end());
  require(whole[axis] > 0 || element_count(shape) == 0, "cannot gather from an empty axis");

  const int64_t batch = count_between(whole, 0, batch_axes);
  const int64_t count = count_between(picks, batch_axes, picks.size());
  Shape canonical{batch, count_between(whole, batch_axes, axis), whole[axis],
                  count_between(whole, axis + 1, whole.size())};
  if (positions.type() == Type::Int64) positions = clamp(positions, 0, INT32_MAX);
  const Tensors inputs{reshape(tensor, canonical),
                       reshape(cast(positions, Type::Int32), {batch, count})};
  canonical[2] = count;
  return reshape(tensor.graph().add(Gather{}, inputs, tensor.type(), canonical), shape);
}

Tensor update(Tensor tensor, Tensor part, Tensor start, std::optional<Tensor> condition) {
  require(part.rank() == tensor.rank() && start.size() == std::ssize(tensor.shape()),
          "its operands have different ranks");
  if (part.size() == 0) return tensor;
  Tensor position = scalar(tensor.graph(), Type::Int32, {});
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    const auto room = static_cast<double>(tensor.size(axis) - part.size(axis));
    require(room >= 0, "the update {} is larger than the tensor {}", describe(part.shape()),
            describe(tensor.shape()));
    position = position * static_cast<double>(tensor.size(axis));
    if (room == 0) continue;
    const Tensor coordinate =
        reshape(slice(reshape(start, {-1}), 0, static_cast<int64_t>(axis), 1), {});
    position = position + cast(clamp(coordinate, 0, room), Type::Int32);
  }
  if (condition) position = select(*condition, position, -1);
  if (!condition && part.size() == tensor.size()) return part;
  return tensor.graph().add(Update{}, {tensor, part, position}, tensor.type(), tensor.shape());
}

}  // namespace litejet::graph
