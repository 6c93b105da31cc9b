// Ops that rearrange, repeat, pad and join whole tensors.
#include <algorithm>

#include "import/families.h"
#include "import/lengths.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

/// A table of [before, after] rows, for the axes from `first_axis` on.
std::pair<Sizes, Sizes> margins(const Scope& scope, size_t input, size_t first_axis) {
  const Sizes table = scope.sizes(input);
  const size_t rank = scope.padded(0).rank();
  require(table.size() % 2 == 0 && first_axis + table.size() / 2 <= rank,
          "a table of {} margins does not fit rank {}", table.size(), rank);
  Sizes before(rank);
  Sizes after(rank);
  for (size_t i = 0; i < table.size(); ++i) {
    scope.check_order({{0, table[i]}}, "a margin is negative");
    (i % 2 == 0 ? before : after)[first_axis + i / 2] = maximum(table[i], 0);
  }
  return {before, after};
}

Tensor zero_of_output(const Scope& scope) {
  return scalar(scope.graph(), scope.padded(0).type(), stored_zero(scope.op().output()));
}

Lowering import_pad(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  if (op.has_input(2)) op.expect_same_type({2});
  return [](Scope& scope) {
    const auto [before, after] = margins(scope, 1, 0);
    scope.set(live_pad(scope.padded(0), before, after,
                       scope.op().has_input(2) ? scope.input(2) : zero_of_output(scope)));
  };
}

Lowering import_mirror_pad(Op& op) {
  op.expect_same_type({0});
  op.sets_shape(1);
  const int64_t repeats_edge = op.params<host::MirrorMode>() == host::MirrorMode::Symmetric ? 1 : 0;
  return [repeats_edge](Scope& scope) {
    Tensor x = scope.padded(0);
    Sizes lengths = scope.padded(0).lengths();
    const auto [before, after] = margins(scope, 1, 0);
    for (size_t axis = 0; axis < before.size(); ++axis) {
      if (before[axis] == 0 && after[axis] == 0) continue;
      const Size size = lengths[axis];
      scope.check_order({{maximum(before[axis], after[axis]), size + repeats_edge - 1}},
                        text("the margins of axis {} are too wide to mirror it", axis));
      lengths[axis] = before[axis] + size + after[axis];
      const int64_t capacity = std::clamp<int64_t>(lengths[axis].most(), 0, 3 * x.size(axis));
      const Tensor at = iota(scope.graph(), capacity) - before[axis].value(scope.graph());
      const Tensor off_start = maximum(at, static_cast<double>(-repeats_edge) - at);
      const Tensor turn = (size * 2 - 2 + repeats_edge).value(scope.graph());
      x = gather(x, minimum(off_start, turn - at), axis);
    }
    scope.set({x, lengths});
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
OpEntry with_list(std::string_view name, Padded (*function)(const Scope&, Padded)) {
  return {name, kAnyKind, [function](Op& op) -> Lowering {
            op.expect_same_type({0});
            op.sets_shape(1);
            return [function](Scope& scope) { scope.set(function(scope, scope.padded(0))); };
          }};
}

Padded permute(const Scope& scope, Padded x) {
  Axes axes;
  for (const int64_t axis : scope.ints(1)) axes.push_back(resolve_axis(axis, x.rank()));
  return live_transpose(x, axes);
}

Padded reverse(const Scope& scope, Padded x) {
  for (const int64_t listed : scope.ints(1)) {
    const size_t axis = resolve_axis(listed, x.rank());
    x = live_slice(x, axis, x.length(axis) - 1, x.length(axis), -1);
  }
  return x;
}

Padded tile(const Scope& scope, Padded x) {
  const Sizes repeats = scope.sizes(1);
  require(repeats.size() == x.rank(), "{} repeats do not fit rank {}", repeats.size(), x.rank());
  Sizes single;
  Sizes repeated;
  Sizes result;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const Size length = clamp(x.length(axis), 0, x.size(axis));
    single.insert(single.end(), {1, length});
    repeated.insert(repeated.end(), {repeats[axis], length});
    result.push_back(repeats[axis] * length);
  }
  const auto always = [](const Size&, const Size&) { return true; };
  return live_reshape(checked_broadcast(scope, live_reshape(x, single, always), repeated), result);
}

Lowering import_block_shuffle(Op& op, bool to_space) {
  op.expect_same_type({0});
  const int64_t block = op.params<int>();
  require(block > 0, "its block size is {}", block);
  return [=](Scope& scope) {
    const Padded x = scope.padded(0);
    require(x.rank() == 4, "its input has rank {}, not 4", x.rank());
    const Sizes s = x.lengths();
    const Sizes blocked = to_space ? Sizes{s[0], s[1], s[2], block, block, s[3] / (block * block)}
                                   : Sizes{s[0], s[1] / block, block, s[2] / block, block, s[3]};
    const Sizes result = to_space ? Sizes{s[0], s[1] * block, s[2] * block, blocked[5]}
                                  : Sizes{s[0], blocked[1], blocked[3], s[3] * block * block};
    scope.set(live_reshape(live_transpose(checked_reshape(scope, x, blocked), {0, 1, 3, 2, 4, 5}),
                           result));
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

Padded space_to_batch(const Scope& scope, const Shape& blocks, const Sizes& before,
                      const Sizes& after) {
  const Padded x = live_pad(scope.padded(0), before, after, zero_of_output(scope));
  Sizes split{x.length(0)};
  Sizes result = x.lengths();
  for (size_t i = 0; i < blocks.size(); ++i) {
    result[0] = result[0] * blocks[i];
    result[i + 1] = result[i + 1] / blocks[i];
    split.insert(split.end(), {result[i + 1], blocks[i]});
  }
  split.push_back(product(std::span(result).subspan(blocks.size() + 1)));
  return live_reshape(live_transpose(checked_reshape(scope, x, split), blocks_first(blocks.size())),
                      result);
}

Padded batch_to_space(const Scope& scope, const Shape& blocks, const Sizes& before,
                      const Sizes& after) {
  Padded x = scope.padded(0);
  Sizes split(blocks.begin(), blocks.end());
  Sizes result = x.lengths();
  split.push_back(result[0] = result[0] / element_count(blocks));
  for (size_t i = 0; i < blocks.size(); ++i) {
    split.push_back(result[i + 1]);
    result[i + 1] = result[i + 1] * blocks[i];
  }
  split.push_back(product(std::span(result).subspan(blocks.size() + 1)));
  const Axes forward = blocks_first(blocks.size());
  Axes backward(forward.size());
  for (size_t i = 0; i < forward.size(); ++i) backward[forward[i]] = i;
  x = live_reshape(live_transpose(checked_reshape(scope, x, split), backward), result);
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const Size count = x.length(axis) - before[axis] - after[axis];
    scope.check_order({{0, count}}, "it crops more than there is");
    x = live_slice(x, axis, before[axis], count);
  }
  return x;
}

OpEntry batch_shuffle(std::string_view name,
                      Padded (*shuffle)(const Scope&, const Shape&, const Sizes&, const Sizes&)) {
  return {name, kAnyKind, [shuffle](Op& op) -> Lowering {
            op.expect_same_type({0});
            op.sets_shape(1);
            op.sets_shape(2);
            return [shuffle](Scope& scope) {
              const Shape blocks = scope.ints(1);
              const size_t rank = scope.padded(0).rank();
              require(blocks.size() < rank && element_count(blocks) > 0,
                      "the blocks {} do not fit rank {}", describe(blocks), rank);
              const auto [before, after] = margins(scope, 2, 1);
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
