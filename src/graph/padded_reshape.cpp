#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/integers.h"
#include "graph/padded.h"

namespace litejet::graph {
namespace {

/// A shape with each fixed axis merged into the one before it, which moves no element. The first
/// run is the only one whose length is fixed.
struct MergedAxes {
  MergedAxes(const Sizes& sizes, const Shape& shape) {
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      if (!sizes[axis].known()) {
        lengths.emplace_back(1);
        capacities.push_back(1);
        axes.push_back(axis);
        steps.push_back(1);
      } else {
        steps.back() *= shape[axis];
      }
      lengths.back() = lengths.back() * sizes[axis];
      capacities.back() *= shape[axis];
    }
  }

  void split_off(int64_t row) {
    lengths.back() = lengths.back() / row;
    capacities.back() /= row;
  }

  Sizes lengths{1};
  Shape capacities{1};
  Axes axes{0};    ///< Where each starts
  Shape steps{1};  ///< The product of its fixed axes
};

/// Finds each element's place from its position among the live ones.
Tensor repacked(Tensor x, MergedAxes from, MergedAxes to) {
  Graph& graph = x.graph();
  const int64_t row = std::gcd(from.steps.back(), to.steps.back());
  from.split_off(row);
  to.split_off(row);
  Tensor order = scalar(graph, Type::Int32, {});
  for (size_t run = 0; run < to.lengths.size(); ++run) {
    order = order * to.lengths[run].value(graph) +
            along(iota(graph, to.capacities[run]), run, to.lengths.size());
  }
  Tensor place = scalar_like(order, 0);
  double stride = 1;
  for (size_t run = from.lengths.size(); run-- > 1;) {
    const Tensor length = maximum(from.lengths[run], 1).value(graph);
    const Tensor outer = order / length;
    place = place + (order - outer * length) * stride;
    order = outer;
    stride *= static_cast<double>(from.capacities[run]);
  }
  return gather(reshape(x, {-1, row}), place + order * stride, 0);
}

}  // namespace

Padded live_reshape(const Padded& x, const Sizes& sizes, const Agreement& agree) {
  if (const std::optional<Shape> shape = known(sizes); shape && x.is_full())
    return reshape(x, *shape);
  int64_t fixed = 1;
  for (const Size& size : sizes) fixed *= size.known().value_or(1);
  Sizes bounded = sizes;
  for (Size& size : bounded) {
    if (!size.known()) size = minimum(size, x.size() / std::max<int64_t>(fixed, 1));
  }
  Shape shape = capacity_for(bounded);
  if (x.size() == 0 || element_count(shape) == 0)
    return {broadcast(scalar_like(x, 0), shape), sizes};

  const MergedAxes from(x.lengths(), x.shape());
  MergedAxes to(sizes, shape);
  const size_t count = from.lengths.size();
  // With one run that varies, the equal totals make it equal.
  bool stays = to.lengths.size() == count && to.capacities[0] == from.capacities[0];
  for (size_t run = 1; stays && count > 2 && run < count; ++run)
    stays = agree(from.lengths[run], to.lengths[run]);
  if (!stays) {
    constexpr int64_t kMaxGrowth = 16;
    require(element_count(shape) <= kMaxGrowth * x.size(),
            "its output's shape depends on values computed on the device, with too loose a bound");
    return {reshape(repacked(x, from, to), shape), sizes};
  }
  for (size_t run = 1; run < count; ++run) {
    shape[to.axes[run]] = ceil_div(from.capacities[run], to.steps[run]);
    to.capacities[run] = shape[to.axes[run]] * to.steps[run];
  }
  Padded result(reshape(fit(reshape(x, from.capacities), to.capacities), shape), sizes);
  if (count > 1 && x.zeroed_axis == x.rank() - 1 && x.lengths().back() == sizes.back() &&
      from.axes.back() == x.rank() - 1)
    result.zeroed_axis = sizes.size() - 1;
  return result;
}

}  // namespace litejet::graph
