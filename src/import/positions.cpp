#include "import/positions.h"

#include <algorithm>

namespace litejet::import {

void check_range(Scope& scope, const Padded& positions, const Sizes& limits) {
  const graph::Interval reach = interval_of(scope.graph(), positions.id());
  if (reach.low >= 0 && std::ranges::all_of(limits, [&](const Size& limit) {
        return reach.high < static_cast<double>(limit.least());
      }))
    return;
  const Tensor ends =
      cast(vector_of(scope.graph(), limits), full_type(scalar_type(positions.type())));
  scope.check_only_within(positions);
  scope.check(less_equal(0, positions) & less(positions, ends), "an index is out of range");
}

Padded flat_positions(Scope& scope, const Padded& coordinates, const Padded& x) {
  require(coordinates.rank() > 0 && coordinates.is_full(coordinates.rank() - 1) &&
              coordinates.shape().back() <= std::ssize(x.shape()),
          "indices of shape {} do not fit {}", describe(coordinates.shape()), describe(x.shape()));
  const size_t last = coordinates.rank() - 1;
  Sizes limits = x.lengths();
  limits.resize(static_cast<size_t>(coordinates.size(last)));
  check_range(scope, coordinates, limits);
  const Shape rows(coordinates.shape().begin(), coordinates.shape().end() - 1);
  Tensor position = broadcast(scalar(scope.graph(), Type::Int32, {}), rows);
  for (size_t axis = 0; axis < limits.size(); ++axis) {
    const Tensor coordinate =
        reshape(slice(coordinates, last, static_cast<int64_t>(axis), 1), rows);
    position = position * static_cast<double>(x.size(axis)) + cast(coordinate, Type::Int32);
  }
  Sizes lengths = coordinates.lengths();
  lengths.pop_back();
  return {position, lengths};
}

Sizes followed_by(Sizes lengths, const Padded& x, size_t axis) {
  while (axis < x.rank()) lengths.push_back(x.length(axis++));
  return lengths;
}

Shape merge_leading(const Shape& shape, int64_t count) {
  Shape merged(shape.begin() + count, shape.end());
  merged.insert(merged.begin(), element_count(std::span(shape).first(static_cast<size_t>(count))));
  return merged;
}

}  // namespace litejet::import
