// Ops that rearrange, repeat, pad and join whole tensors.
#include <algorithm>

#include "import/families.h"
#include "import/lengths.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

/// A table of [before, after] rows, for the axes from `first_axis` on.
std::pair<Shape, Shape> margins(const std::vector<int64_t>& table, size_t first_axis, size_t rank) {
  require(table.size() % 2 == 0 && first_axis + table.size() / 2 <= rank,
          "a table of {} margins does not fit rank {}", table.size(), rank);
  Shape before(rank);
  Shape after(rank);
  for (size_t i = 0; i < table.size(); ++i)
    (i % 2 == 0 ? before : after)[first_axis + i / 2] = table[i];
  return {before, after};
}

Tensor stored_zero(const Scope& scope) {
  const TensorInfo& output = scope.op().output();
  return scalar_like(scope.input(0), output.is(kQuantized)
                                         ? static_cast<double>(output.quantization.zero_point())
                                         : 0);
}

Lowering import_pad(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  if (op.has_input(2)) op.expect_same_type({2});
  return [](Scope& scope) {
    const Tensor x = scope.input(0);
    const auto [before, after] = margins(scope.ints(1), 0, x.rank());
    scope.set(pad(x, before, after, scope.op().has_input(2) ? scope.input(2) : stored_zero(scope)));
  };
}

Lowering import_mirror_pad(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  const int64_t repeats_edge = op.params<host::MirrorMode>() == host::MirrorMode::Symmetric ? 1 : 0;
  return [repeats_edge](Scope& scope) {
    Tensor x = scope.input(0);
    const auto [before, after] = margins(scope.ints(1), 0, x.rank());
    for (size_t axis = 0; axis < before.size(); ++axis) {
      if (before[axis] == 0 && after[axis] == 0) continue;
      const int64_t size = x.size(axis);
      require(std::min(before[axis], after[axis]) >= 0 &&
                  std::max(before[axis], after[axis]) < size + repeats_edge,
              "margins of {} and {} cannot mirror an axis of {}", before[axis], after[axis], size);
      const Tensor at = iota(scope.graph(), before[axis] + size + after[axis]) -
                        static_cast<double>(before[axis]);
      const Tensor off_start = maximum(at, static_cast<double>(-repeats_edge) - at);
      x = gather(x, minimum(off_start, static_cast<double>(2 * size - 2 + repeats_edge) - at),
                 axis);
    }
    scope.set(x);
  };
}

/// The inputs, all in the output's quantization.
std::vector<Padded> parts_of(Scope& scope) {
  const TensorInfo& output = scope.op().output();
  std::vector<Padded> parts;
  for (size_t i = 0; i < scope.op().inputs().size(); ++i) {
    Padded& part = parts.emplace_back(scope.padded(i));
    scope.stand_in(i, part);
    if (scope.op().input(i).quantization != output.quantization)
      part = {quantize(scope.real(i), output), part.lengths()};
  }
  return parts;
}

Padded joined(const Scope& scope, std::vector<Padded> parts, size_t axis) {
  if (!scope.has_live_input()) return live_concat(parts, axis);
  Sizes lengths = parts[0].lengths();
  for (const Padded& part : parts) {
    require(part.rank() == lengths.size(), "its operands have different ranks");
    for (size_t other = 0; other < lengths.size(); ++other) {
      if (other != axis) lengths[other] = common_length(scope, lengths[other], part.length(other));
    }
  }
  if (lengths != parts[0].lengths()) parts[0] = {parts[0], lengths};
  return live_concat(parts, axis);
}

Lowering import_concatenation(Op& op) {
  for (size_t i = 0; i < op.inputs().size(); ++i) op.expect_same_type({i});
  const auto params = op.params<host::ConcatenationParams>();
  require(params.activation == host::Activation::None,
          "a fused activation is not supported, as on the CPU");
  return [params](Scope& scope) {
    std::vector<Padded> parts = parts_of(scope);
    for (Padded& part : parts) part = part.rank() == 0 ? live_expand(part, 0) : part;
    scope.set(joined(scope, parts, resolve_axis(params.axis, parts[0].rank())));
  };
}

Lowering import_pack(Op& op) {
  for (size_t i = 0; i < op.inputs().size(); ++i) op.expect_same_type({i});
  return [params = op.params<host::PackParams>()](Scope& scope) {
    std::vector<Padded> parts = parts_of(scope);
    const size_t axis = resolve_axis(params.axis, parts[0].rank() + 1);
    for (Padded& part : parts) part = live_expand(part, resolve_axis(params.axis, part.rank() + 1));
    scope.set(joined(scope, parts, axis));
  };
}

/// An op whose second input is a list of integers that decides the result's shape.
OpEntry with_list(std::string_view name,
                  const std::function<Tensor(Tensor, const std::vector<int64_t>&)>& function) {
  return {name, kAnyKind, [function](Op& op) -> Lowering {
            op.expect_same_type({0});
            op.sets_shape(1);
            return [function](Scope& scope) { scope.set(function(scope.input(0), scope.ints(1))); };
          }};
}

Tensor permute(Tensor x, const std::vector<int64_t>& order) {
  Axes axes;
  for (const int64_t axis : order) axes.push_back(resolve_axis(axis, x.rank()));
  return transpose(x, axes);
}

Tensor reverse(Tensor x, const std::vector<int64_t>& axes) {
  for (const int64_t listed : axes) {
    const size_t axis = resolve_axis(listed, x.rank());
    x = slice(x, axis, x.size(axis) - 1, x.size(axis), -1);
  }
  return x;
}

Tensor tile(Tensor x, const std::vector<int64_t>& repeats) {
  require(repeats.size() == x.rank(), "{} repeats do not fit rank {}", repeats.size(), x.rank());
  Shape single;
  Shape repeated;
  Shape result;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    single.insert(single.end(), {1, x.size(axis)});
    repeated.insert(repeated.end(), {repeats[axis], x.size(axis)});
    result.push_back(repeats[axis] * x.size(axis));
  }
  return reshape(broadcast(reshape(x, single), repeated), result);
}

Lowering import_block_shuffle(Op& op, bool to_space) {
  op.expect_same_type({0});
  const int64_t block = op.params<int>();
  require(block > 0, "its block size is {}", block);
  return [=](Scope& scope) {
    const Tensor x = scope.input(0);
    require(x.rank() == 4, "its input has rank {}, not 4", x.rank());
    const Shape& s = x.shape();
    const Shape blocked = to_space ? Shape{s[0], s[1], s[2], block, block, s[3] / (block * block)}
                                   : Shape{s[0], s[1] / block, block, s[2] / block, block, s[3]};
    const Shape result = to_space ? Shape{s[0], s[1] * block, s[2] * block, blocked[5]}
                                  : Shape{s[0], blocked[1], blocked[3], s[3] * block * block};
    scope.set(reshape(transpose(reshape(x, blocked), {0, 1, 3, 2, 4, 5}), result));
  };
}

/// The order of axes that takes [batch, (outer, block)..., rest] to [block..., batch, outer...,
/// rest].
Axes blocks_first(size_t spatial_axes) {
  Axes order;
  for (size_t i = 0; i < spatial_axes; ++i) order.push_back(2 + 2 * i);
  order.push_back(0);
  for (size_t i = 0; i <= spatial_axes; ++i) order.push_back(1 + 2 * i);
  return order;
}

Tensor space_to_batch(const Scope& scope, const Shape& blocks, const Shape& before,
                      const Shape& after) {
  const Tensor x = pad(scope.input(0), before, after, stored_zero(scope));
  Shape split{x.size(0)};
  Shape result = x.shape();
  for (size_t i = 0; i < blocks.size(); ++i) {
    result[0] *= blocks[i];
    split.insert(split.end(), {result[i + 1] /= blocks[i], blocks[i]});
  }
  split.push_back(-1);
  return reshape(transpose(reshape(x, split), blocks_first(blocks.size())), result);
}

Tensor batch_to_space(const Scope& scope, const Shape& blocks, const Shape& before,
                      const Shape& after) {
  Tensor x = scope.input(0);
  Shape split = blocks;
  Shape result = x.shape();
  split.push_back(result[0] /= element_count(blocks));
  for (size_t i = 0; i < blocks.size(); ++i) {
    split.push_back(result[i + 1]);
    result[i + 1] *= blocks[i];
  }
  split.push_back(-1);
  const Axes forward = blocks_first(blocks.size());
  Axes backward(forward.size());
  for (size_t i = 0; i < forward.size(); ++i) backward[forward[i]] = i;
  x = reshape(transpose(reshape(x, split), backward), result);
  for (size_t axis = 0; axis < x.rank(); ++axis)
    x = slice(x, axis, before[axis], x.size(axis) - before[axis] - after[axis]);
  return x;
}

OpEntry batch_shuffle(std::string_view name,
                      Tensor (*shuffle)(const Scope&, const Shape&, const Shape&, const Shape&)) {
  return {name, kAnyKind, [shuffle](Op& op) -> Lowering {
            op.expect_same_type({0});
            op.sets_shape(1);
            op.sets_shape(2);
            return [shuffle](Scope& scope) {
              const Shape blocks = scope.ints(1);
              const size_t rank = scope.input(0).rank();
              require(blocks.size() < rank && element_count(blocks) > 0,
                      "the blocks {} do not fit rank {}", describe(blocks), rank);
              const auto [before, after] = margins(scope.ints(2), 1, rank);
              scope.set(shuffle(scope, blocks, before, after));
            };
          }};
}

}  // namespace

OpFamily movement_ops() {
  return {"Rearranging",
          true,
          {
              batch_shuffle("BATCH_TO_SPACE_ND", batch_to_space),
              {"CONCATENATION", kAnyKind, import_concatenation},
              {"DEPTH_TO_SPACE", kAnyKind, [](Op& op) { return import_block_shuffle(op, true); }},
              {"MIRROR_PAD", kAnyKind, import_mirror_pad},
              {"PACK", kAnyKind, import_pack},
              {"PAD", kAnyKind, import_pad},
              {"PADV2", kAnyKind, import_pad},
              with_list("REVERSE_V2", reverse),
              batch_shuffle("SPACE_TO_BATCH_ND", space_to_batch),
              {"SPACE_TO_DEPTH", kAnyKind, [](Op& op) { return import_block_shuffle(op, false); }},
              with_list("TILE", tile),
              with_list("TRANSPOSE", permute),
          }};
}

}  // namespace litejet::import
