// Ops that look values up in a sorted table.
#include <algorithm>

#include "import/families.h"
#include "import/lengths.h"

namespace litejet::import {
namespace {

/// For each element, how many entries of a sorted vector are not above it. All are, for a NaN.
Tensor count_up_to(Tensor sorted, Tensor x) {
  // Each round compares many entries at once, since rounds cannot share a kernel.
  constexpr int64_t kBranches = 32;
  const int64_t size = sorted.size();
  int64_t step = 1;
  while (step * kBranches <= size) step *= kBranches;
  const Tensor keys = reshape(x, {x.size(), 1});
  Tensor count = scalar(x.graph(), Type::Int32, {});
  for (; step > 0; step /= kBranches) {
    const Tensor branches = iota(x.graph(), std::min(kBranches - 1, size / step)) + 1;
    const Tensor ends = count + branches * static_cast<double>(step);
    const Tensor is_passed =
        less_equal(ends, static_cast<double>(size)) & !less(keys, gather(sorted, ends - 1, 0));
    count = count +
            reduce(ScalarOp::Add, cast(is_passed, Type::Int32), {1}) * static_cast<double>(step);
  }
  return reshape(count, x.shape());
}

Lowering import_bucketize(Op& op) {
  const auto params = op.indirect_params<host::BucketizeParams>();
  require(params.count == 0 || params.boundaries != nullptr, "its boundaries are missing");
  const std::vector<float> boundaries(params.boundaries, params.boundaries + params.count);
  require(std::ranges::is_sorted(boundaries), "its boundaries are not sorted");
  op.depends_on(std::as_bytes(std::span(boundaries)));
  return [boundaries](Scope& scope) {
    const Padded x = scope.padded(0);
    scope.set(
        {count_up_to(floats(scope.graph(), boundaries), cast(x, Type::Float32)), x.lengths()});
  };
}

Lowering import_hashtable_lookup(Op& op) {
  op.expect(0, kInteger);
  require(op.input(1).type == op.input(0).type, "its keys have two types");
  op.expect_same_type({2});
  return [](Scope& scope) {
    const Padded wanted = scope.padded(0);
    const Tensor keys = scope.input(1);
    const Tensor table = scope.input(2);
    require(wanted.rank() == 1 && keys.rank() == 1 && table.rank() > 0 &&
                keys.size() == table.size(0) && keys.size() > 0,
            "it needs two vectors of keys, and a row for each of the second's");
    const Tensor rows = count_up_to(keys, wanted) - 1;
    const Tensor hits = equal(gather(keys, rows, 0), wanted);
    Sizes lengths = Padded(table).lengths();
    lengths[0] = wanted.length(0);
    scope.set({select(along(hits, 0, table.rank()), gather(table, rows, 0), scalar_like(table, 0)),
               lengths});
    scope.set({hits, wanted.lengths()}, 1);
  };
}

}  // namespace

OpFamily searching_ops() {
  return {"Searching",
          false,
          {
              {"BUCKETIZE", kFloat | kInteger, import_bucketize},
              {"HASHTABLE_LOOKUP", kAnyKind, import_hashtable_lookup, "Its keys must be sorted", 2},
          }};
}

}  // namespace litejet::import
