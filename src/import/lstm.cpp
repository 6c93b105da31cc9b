// LSTMs of floats.
#include "import/lstm.h"

#include "import/activation.h"
#include "import/normalization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

Tensor clip(Tensor x, float limit) { return limit > 0 ? clamp(x, -limit, limit) : x; }

class Lstm {
 public:
  Lstm(const Scope& scope, const host::LstmCellParams& params, const LstmInputs& inputs)
      : scope_(scope),
        params_(params),
        inputs_(inputs),
        first_gate_(inputs.first_gate(scope.op())) {}

  /// An input's share of every gate, for all steps at once.
  Tensor share_of(Tensor x, size_t weights) const { return matmul(x, stacked(weights)); }

  Tensor run(Tensor shares, const Pass& pass) const {
    const Tensor weights = stacked(inputs_.recurrent_weights());
    return run_cell(scope_, shares, pass, {inputs_.hidden, inputs_.cell()},
                    [&](Tensor share, const Tensors& states) {
                      return step(share, recurrent_sums(states[0], weights), states[1]);
                    });
  }

 private:
  bool has(size_t input) const { return scope_.op().has_input(input); }

  Tensor stacked(size_t first_input) const {
    Tensors weights;
    for (size_t gate = first_gate_; gate <= kOutputGate; ++gate)
      weights.push_back(scope_.real(first_input + gate));
    return folded(concat(weights, 0));
  }

  /// Weights of rank 1 are the diagonals of their matrices.
  Tensor recurrent_sums(Tensor hidden, Tensor weights) const {
    if (weights.rank() > 1) return matmul(hidden, weights);
    return reshape(expand(hidden, 1) * reshape(weights, {-1, hidden.size(1)}),
                   {hidden.size(0), -1});
  }

  Tensor gate_input(Gate gate, Tensor share, Tensor sums, Tensor cell) const {
    const int64_t first = (gate - first_gate_) * cell.size(1);
    Tensor x = slice(share, 1, first, cell.size(1)) + slice(sums, 1, first, cell.size(1));
    if (gate != kCellGate && has(inputs_.peephole(gate)))
      x = x + cell * scope_.real(inputs_.peephole(gate));
    if (inputs_.has_norms(scope_.op()))
      x = standardize(x, {1}, 1e-8) * scope_.real(inputs_.norm_gains.value() + gate);
    return x + scope_.input(inputs_.biases() + gate);
  }

  Tensors step(Tensor share, Tensor sums, Tensor cell) const {
    const auto gate = [&](Gate which) { return gate_input(which, share, sums, cell); };
    const Tensor forget = logistic(gate(kForgetGate));
    const Tensor admit = first_gate_ == kInputGate ? logistic(gate(kInputGate)) : 1 - forget;
    cell = clip(cell * forget + admit * activate(gate(kCellGate), params_.activation),
                params_.cell_clip);
    Tensor hidden = logistic(gate(kOutputGate)) * activate(cell, params_.activation);
    if (has(inputs_.projection())) {
      hidden = matmul(hidden, scope_.real(inputs_.projection()));
      if (has(inputs_.projection_bias())) hidden = hidden + scope_.input(inputs_.projection_bias());
      hidden = clip(hidden, params_.projection_clip);
    }
    return {hidden, cell};
  }

  const Scope& scope_;
  host::LstmCellParams params_;
  LstmInputs inputs_;
  Gate first_gate_;
};

void expect_float_lstm(Op& op, const host::LstmCellParams& params, const LstmInputs& inputs) {
  require(params.activation != host::Activation::SignBit, "its activation is not supported");
  op.expect(0, kFloat);
  for (size_t i = 1; i < op.inputs().size(); ++i) expect_real_weights(op, i);
  expect_state(op, inputs.hidden, kFloat);
  expect_state(op, inputs.cell(), kFloat);
}

Lowering import_full_lstm(Op& op, const host::LstmCellParams& params, const Pass& pass) {
  if (!op.input(0).is(kFloat)) return import_integer_lstm(op, params, pass);
  expect_float_lstm(op, params, {});
  return [=](Scope& scope) {
    const Lstm lstm(scope, params, {});
    scope.set(lstm.run(lstm.share_of(scope.input(0), LstmInputs().weights), pass));
  };
}

/// Inputs: x, hidden state, weights, bias, cell state. Outputs: both states and two workspaces.
void lower_basic_lstm(Scope& scope) {
  const Tensor joined = graph::concat({expect_rank(scope.input(0), 2, "input"), scope.input(1)}, 1);
  const Tensor sums = matmul(joined, scope.input(2)) + scope.input(3);
  const int64_t cells = sums.size(1) / 4;
  const auto gate = [&](int64_t i) { return slice(sums, 1, i * cells, cells); };
  const Tensor cell =
      logistic(gate(0)) * unary(ScalarOp::Tanh, gate(1)) + logistic(gate(2)) * scope.input(4);
  finish_basic_lstm(scope, {logistic(gate(3)) * unary(ScalarOp::Tanh, cell), cell, joined, sums});
}

}  // namespace

void finish_basic_lstm(const Scope& scope, const Tensors& outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) scope.set(outputs[i], i);
  if (!scope.op().input(1).constant) scope.update(1, outputs[0]);
  if (!scope.op().input(4).constant) scope.update(4, outputs[1]);
}

Lowering import_lstm(Op& op) {
  const auto params = op.params<host::LstmParams>();
  if (params.is_basic == 0) return import_full_lstm(op, params.cell, {});
  require(op.outputs().size() == 4, "it does not have four outputs");
  for (const size_t state : {1, 4}) {
    if (!op.input(state).constant) op.updates(state);
  }
  if (!op.input(0).is(kFloat)) return import_basic_integer_lstm(op);
  op.expect_same_type({0, 1, 2, 3, 4});
  return lower_basic_lstm;
}

Lowering import_sequence_lstm(Op& op) {
  const auto params = op.params<host::SequenceLstmParams>();
  return import_full_lstm(op, params.cell, {params.is_time_major});
}

Lowering import_bidirectional_lstm(Op& op) {
  static constexpr LstmInputs kForward{1, 35, std::nullopt};
  static constexpr LstmInputs kBackward{18, 37, std::nullopt};
  static constexpr size_t kSecondInput = 39;
  static constexpr size_t kSecondWeights = 40;
  const auto params = op.params<host::BidirectionalLstmParams>();
  expect_float_lstm(op, params.cell, kForward);
  expect_float_lstm(op, params.cell, kBackward);
  return [params](Scope& scope) {
    const bool has_second = scope.op().has_input(kSecondInput);
    const bool weighs_second = scope.op().has_input(kSecondWeights + kForgetGate);
    const auto run = [&](const LstmInputs& inputs, bool is_backward) {
      const Lstm lstm(scope, params.cell, inputs);
      // A second input with no weights of its own is the backward pass's only one.
      const size_t x = is_backward && has_second && !weighs_second ? kSecondInput : 0;
      Tensor shares = lstm.share_of(scope.input(x), inputs.weights);
      if (has_second && weighs_second) {
        shares = shares +
                 lstm.share_of(scope.input(kSecondInput), kSecondWeights + (is_backward ? 4 : 0));
      }
      return lstm.run(shares, {params.is_time_major, is_backward});
    };
    const Tensor forward = run(kForward, false);
    set_both_directions(scope, forward, run(kBackward, true), params.merges_outputs);
  };
}

}  // namespace litejet::import
