#include "import/sequences.h"

#include "graph/loop.h"

namespace litejet::import {

Tensor run_cell(const Scope& scope, Tensor shares, const Pass& pass,
                const std::vector<size_t>& states, const Cell& cell) {
  require(shares.rank() == 2 || shares.rank() == 3, "its input must have rank 2 or 3");
  const size_t time = shares.rank() == 2 || pass.is_time_major ? 0 : 1;
  const Tensor sequence = shares.rank() == 2 ? expand(shares, 0) : shares;
  const int64_t steps = sequence.size(time);
  const Padded input = scope.padded(0);
  require(input.is_full() || (input.rank() == 3 && input.is_full(1 - time)),
          "its batch depends on values computed on the device");
  Tensors values;
  for (const size_t state : states)
    values.push_back(reshape(scope.input(state), {sequence.size(1 - time), -1}));
  Shape shape = sequence.shape();
  shape[2] = values[0].size(1);
  values.push_back(broadcast(scalar_like(values[0], 0), shape));

  values = repeat(steps, values, [&](Tensor step, const Tensors& now) {
    const Tensor at = pass.is_reversed ? static_cast<double>(steps - 1) - step : step;
    Tensors next = cell(gather(sequence, at, time), now);
    for (size_t i = 0; i < next.size(); ++i) {
      next[i] = cast(next[i], now[i].type());
      if (!input.is_full())
        next[i] = select(less(at, input.length(time).value(scope.graph())), next[i], now[i]);
    }
    next.push_back(update(now.back(), expand(next[0], time), broadcast(at, {3})));
    return next;
  });
  for (size_t i = 0; i < states.size(); ++i) scope.update(states[i], values[i]);
  return shares.rank() == 2 ? values[0] : values.back();
}

void expect_state(Op& op, size_t input, Kinds kinds) {
  op.expect(input, kinds);
  require(!op.input(input).constant, "its state is constant");
  op.updates(input);
}

void expect_real_weights(const Op& op, size_t input) {
  if (!op.has_input(input)) return;
  op.expect(input, kFloat | kQuantized8);
  require(op.input(input).type != Type::UInt8, "uint8 weights are not supported");
}

void set_both_directions(const Scope& scope, Tensor forward, Tensor backward, bool merges) {
  scope.set(merges ? graph::concat({forward, backward}, forward.rank() - 1) : forward);
  if (!merges) scope.set(backward, 1);
}

}  // namespace litejet::import
