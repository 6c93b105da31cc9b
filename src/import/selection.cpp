// Ops that keep some elements, so that their results' lengths depend on the data.
#include "import/families.h"
#include "import/lengths.h"

namespace litejet::import {
namespace {

struct Selection {
  Padded positions;  ///< Of the kept elements, in order
  Tensor ranks;      ///< For each element, how many before it are kept
};

/// Positions count through the capacity of `flags`, row by row.
Selection select_flagged(const Padded& flags) {
  const Tensor is_kept = reshape(masked(flags, graph::all_axes(flags.rank()), Scalar()), {-1});
  const Tensor ones = cast(is_kept, Type::Int32);
  const Tensor ranks = scan(ScalarOp::Add, ones, 0, {.is_exclusive = true});
  const Tensor positions = scatter(std::nullopt, broadcast(scalar_like(ones, 0), ones.shape()),
                                   select(is_kept, ranks, -1), iota(ones.graph(), ones.size()));
  return {{positions, sizes_in(reduce(ScalarOp::Add, ones, {0}))}, ranks};
}

Lowering import_where(Op& op) {
  require(op.output().is(kInteger), "its output is not of integers");
  op.sets_lengths();
  return [](Scope& scope) {
    const Padded x = scope.padded(0);
    const Padded kept =
        select_flagged({x.type() == Type::Bool ? Tensor(x) : !equal(x, 0), x.lengths()}).positions;
    Shape strides;
    Shape sizes;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      strides.push_back(
          std::max<int64_t>(element_count(std::span(x.shape()).subspan(axis + 1)), 1));
      sizes.push_back(std::max<int64_t>(x.size(axis), 1));
    }
    Tensor coordinates = expand(kept, 1);
    if (x.rank() != 1) {
      const Tensor limits = integers(scope.graph(), sizes);
      coordinates = coordinates / integers(scope.graph(), strides);
      coordinates = coordinates - coordinates / limits * limits;
    }
    scope.set({coordinates, {kept.length(0), std::ssize(sizes)}});
  };
}

/// For each element, the position of the first that equals it.
Tensor first_occurrences(Tensor x) {
  if (x.size() == 0) return iota(x.graph(), 0);
  const Tensor order = sort_order(x, 0);
  const Tensor sorted = gather(x, order, 0);
  const Tensor at = iota(x.graph(), x.size());
  const Tensor repeats = equal(sorted, gather(sorted, at - 1, 0));
  const Tensor run_starts = scan(ScalarOp::Max, select(repeats, 0, at), 0);
  return scatter(std::nullopt, at, order, gather(order, run_starts, 0));
}

Lowering import_unique(Op& op) {
  op.expect_same_type({0});
  require(op.output(1).is(kInteger), "its indices are not integers");
  op.sets_lengths();
  return [](Scope& scope) {
    const Padded x = scope.padded(0);
    require(x.rank() == 1, "its input has the shape {}, and is no vector", describe(x.shape()));
    const Tensor firsts = first_occurrences(x);
    const auto [kept, ranks] =
        select_flagged({equal(firsts, iota(scope.graph(), x.size())), x.lengths()});
    scope.set({gather(x, kept, 0), kept.lengths()}, 0);
    scope.set({gather(ranks, firsts, 0), x.lengths()}, 1);
  };
}

}  // namespace

OpFamily selection_ops() {
  return {"Selecting",
          false,
          {
              {"UNIQUE", kNumber, import_unique, "Each NaN is a value of its own"},
              {"WHERE", kFloat | kQuantized8 | kInteger | kNarrow | kBool, import_where},
          }};
}

}  // namespace litejet::import
