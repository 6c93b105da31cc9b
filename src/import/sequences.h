// What the recurrent ops share. Their state lives in the host's variable tensors, so the host's
// reset clears it.
#pragma once

#include "import/scope.h"

namespace litejet::import {

/// How one pass goes over its input, which is [batch, width] if it has only one step.
struct Pass {
  bool is_time_major = true;
  bool is_reversed = false;
};

/// From the input's share for one step, and the states, to the next states. The first of those is
/// the step's output.
using Cell = std::function<Tensors(Tensor share, const Tensors& states)>;

/// Runs a cell over `shares`, which has the input's leading axes, and gives its outputs likewise.
/// The op's inputs `states` start it, and are updated.
Tensor run_cell(const Scope& scope, Tensor shares, const Pass& pass,
                const std::vector<size_t>& states, const Cell& cell);

/// Declares an input as a state.
void expect_state(Op& op, size_t input, Kinds kinds);
/// Floats, or int8 that becomes floats.
void expect_real_weights(const Op& op, size_t input);

/// Gives a bidirectional op its one output or its two.
void set_both_directions(const Scope& scope, Tensor forward, Tensor backward, bool merges);

}  // namespace litejet::import
