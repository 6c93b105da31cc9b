// Composites, lowered from their attributes. One that is declined still runs: the host calls its
// decomposition, which is offered to the delegate as a graph of its own.

#include <cmath>

#include "import/attributes.h"
#include "import/families.h"
#include "import/normalization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

void expect_floats(const Op& op, size_t least, size_t most) {
  require(op.inputs().size() >= least && op.inputs().size() <= most && op.outputs().size() == 1,
          "it has {} inputs and {} outputs", op.inputs().size(), op.outputs().size());
  for (size_t i = 0; i < op.inputs().size(); ++i) op.expect_same_type({i});
}

Lowering import_rms_norm(Op& op) {
  expect_floats(op, 2, 2);
  return [epsilon = Attributes(op, {"epsilon"}).get("epsilon")](Scope& scope) {
    const Tensor x = scope.input(0);
    const Tensor scale =
        unary(ScalarOp::Rsqrt, mean(x * x, {resolve_axis(-1, x.rank())}) + epsilon);
    scope.set(mark_wide(x * scale, false) * scope.input(1));
  };
}

Lowering import_group_norm(Op& op) {
  expect_floats(op, 3, 3);
  const Attributes attributes(
      op, {"epsilon", "num_groups", "channel_axis", "sub_type", "_TENSOR_V1_reduction_axes"});
  const auto groups = static_cast<int64_t>(attributes.find("num_groups").value_or(1));
  // Converters write layer norm under this name too. With one group, only the sub-type tells.
  require(groups > 1 || (groups == 1 && attributes.find("sub_type")),
          "it does not say whether it is a layer norm");
  const bool is_layer_norm = attributes.find("sub_type") == 1;
  const double axis = attributes.find("channel_axis").value_or(-1);
  require(axis == -1 || axis + 1 == static_cast<double>(op.input(0).shape.size()),
          "its channels are not last");
  return [=, epsilon = attributes.get("epsilon")](Scope& scope) {
    const Tensor x = scope.input(0);
    const int64_t channels = x.size(resolve_axis(-1, x.rank()));
    const Tensor grouped =
        reshape(x, is_layer_norm ? Shape{-1, 1, 1, channels}
                                 : Shape{x.size(0), -1, groups, channels / groups});
    scope.set(reshape(standardize(grouped, {1, 3}, epsilon), x.shape()) * scope.input(1) +
              scope.input(2));
  };
}

/// Operands are [batch, tokens, heads, depth]. Several query heads may share a key head.
Lowering import_attention(Op& op) {
  expect_floats(op, 3, 4);
  const Attributes attributes(op, {"scale", "logit_cap"});
  return [scale = attributes.find("scale"), cap = attributes.find("logit_cap")](Scope& scope) {
    const int64_t key_heads = expect_rank(scope.input(1), 4, "key").size(2);
    const auto by_head = [&](size_t i) {
      const Tensor x = transpose(expect_rank(scope.input(i), 4, "operand"), {0, 2, 1, 3});
      return reshape(x, {x.size(0), key_heads, -1, x.size(3)});
    };
    const Shape query = expect_rank(scope.input(0), 4, "query").shape();
    Tensor logits = reshape(matmul(by_head(0), by_head(1)), {query[0], query[2], query[1], -1});
    logits = logits * scale.value_or(1 / std::sqrt(static_cast<double>(query[3])));
    if (cap && *cap > 0) logits = unary(ScalarOp::Tanh, logits / *cap) * *cap;
    if (scope.op().has_input(3)) logits = logits + scope.input(3);
    const Tensor shares = reshape(softmax(logits), {query[0], key_heads, -1, logits.size(3)});
    const Tensor mixed = matmul(shares, transpose(by_head(2), {0, 1, 3, 2}));
    scope.set(transpose(reshape(mixed, {query[0], query[2], query[1], -1}), {0, 2, 1, 3}));
  };
}

}  // namespace

OpFamily composite_ops() {
  return {"Composites",
          false,
          {
              {"odml.group_norm", kFloat, import_group_norm, "Layer norm too. Channels last"},
              {"odml.rms_norm", kFloat, import_rms_norm},
              {"odml.scaled_dot_product_attention", kFloat, import_attention,
               "With a float mask, or none"},
          }};
}

}  // namespace litejet::import
