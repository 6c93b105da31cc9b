// LSTMs, unrolled over time. Their state lives in the host's variable tensors, so the host's reset
// clears it.
#include <array>

#include "import/activation.h"
#include "import/families.h"
#include "import/normalization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

// The first of each run of inputs. Each run has one input for each gate, in the order below, except
// that the cell gate has no peephole.
constexpr size_t kInputWeights = 1;
constexpr size_t kRecurrentWeights = 5;
constexpr size_t kPeepholes = 9;
constexpr size_t kBiases = 12;
constexpr size_t kProjection = 16;
constexpr size_t kProjectionBias = 17;
constexpr size_t kHiddenState = 18;
constexpr size_t kCellState = 19;
constexpr size_t kNormGains = 20;

enum Gate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate };

class Lstm {
 public:
  Lstm(const Scope& scope, const host::LstmCellParams& params, int64_t batch)
      : scope_(scope),
        params_(params),
        // Without weights of its own, the input gate is one minus the forget gate.
        first_gate_(has(kInputWeights) ? kInputGate : kForgetGate),
        recurrent_weights_(stacked(kRecurrentWeights)),
        hidden_(reshape(scope.input(kHiddenState), {batch, -1})),
        cell_(reshape(scope.input(kCellState), {batch, -1})) {}

  /// The input's share of every gate, for all steps at once.
  Tensor project(Tensor x) const { return matmul(x, stacked(kInputWeights)); }

  Tensor step(Tensor projected) {
    const Tensor sums = matmul(hidden_, recurrent_weights_);
    const auto gate = [&](Gate which) { return gate_input(which, projected, sums); };
    const Tensor forget = logistic(gate(kForgetGate));
    const Tensor admit = first_gate_ == kInputGate ? logistic(gate(kInputGate)) : 1 - forget;
    cell_ = clip(cell_ * forget + admit * activate(gate(kCellGate), params_.activation),
                 params_.cell_clip);
    hidden_ = logistic(gate(kOutputGate)) * activate(cell_, params_.activation);
    if (has(kProjection)) {
      hidden_ = matmul(hidden_, scope_.real(kProjection));
      if (has(kProjectionBias)) hidden_ = hidden_ + scope_.input(kProjectionBias);
      hidden_ = clip(hidden_, params_.projection_clip);
    }
    return hidden_;
  }

  void save_state() const {
    scope_.update(kHiddenState, hidden_);
    scope_.update(kCellState, cell_);
  }

 private:
  bool has(size_t input) const { return scope_.op().has_input(input); }

  static Tensor clip(Tensor x, float limit) { return limit > 0 ? clamp(x, -limit, limit) : x; }

  Tensor stacked(size_t first_input) const {
    Tensors weights;
    for (size_t gate = first_gate_; gate <= kOutputGate; ++gate)
      weights.push_back(expect_rank(scope_.real(first_input + gate), 2, "weights"));
    return folded(concat(weights, 0));
  }

  Tensor gate_input(Gate gate, Tensor projected, Tensor sums) const {
    const int64_t cells = cell_.size(1);
    const auto share = [&](Tensor all) {
      return slice(all, 1, (gate - first_gate_) * cells, cells);
    };
    Tensor x = share(projected) + share(sums);
    const size_t peephole = kPeepholes + std::min<size_t>(gate, 2);
    if (gate != kCellGate && has(peephole)) x = x + cell_ * scope_.real(peephole);
    if (has(kNormGains + gate)) x = standardize(x, {1}, 1e-8) * scope_.real(kNormGains + gate);
    return x + scope_.input(kBiases + gate);
  }

  const Scope& scope_;
  host::LstmCellParams params_;
  Gate first_gate_;
  Tensor recurrent_weights_;
  Tensor hidden_;
  Tensor cell_;
};

void expect_full_lstm(Op& op, const host::LstmCellParams& params) {
  require(params.activation != host::Activation::SignBit, "its activation is not supported");
  op.expect_same_type({0, kHiddenState, kCellState});
  require(!op.input(kHiddenState).constant && !op.input(kCellState).constant,
          "its state is constant");
  for (size_t i = 1; i < op.inputs().size(); ++i) {
    if (!op.has_input(i)) continue;
    op.expect(i, (i >= kBiases && i < kProjection) || i == kProjectionBias ? Kinds{kFloat}
                                                                           : kFloat | kQuantized8);
    require(op.input(i).type != Type::UInt8, "uint8 weights are not supported");
  }
  op.updates(kHiddenState);
  op.updates(kCellState);
}

/// Step `t` of [steps, batch, width]. The step is read from a table rather than written into the
/// kernel, so that every step compiles to the same kernels. A table of one would be written in.
Tensor at_step(Tensor sequence, int64_t t) {
  const Tensor twice = gather(sequence, integers(sequence.graph(), {t, t}), 0);
  return reshape(slice(twice, 0, 0, 1), {sequence.size(1), sequence.size(2)});
}

Lowering import_sequence_lstm(Op& op) {
  const auto params = op.params<host::SequenceLstmParams>();
  require(!params.has_diagonal_weights, "diagonal recurrent weights are not supported");
  expect_full_lstm(op, params.cell);
  return [params](Scope& scope) {
    const Tensor x = expect_rank(scope.input(0), 3, "input");
    const Axes time_first = params.is_time_major ? Axes{0, 1, 2} : Axes{1, 0, 2};
    Lstm lstm(scope, params.cell, x.size(time_first[1]));
    const Tensor projected = transpose(lstm.project(x), time_first);
    Tensors outputs;
    for (int64_t t = 0; t < projected.size(0); ++t)
      outputs.push_back(expand(lstm.step(at_step(projected, t)), time_first[0]));
    scope.set(concat(outputs, time_first[0]));
    lstm.save_state();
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
  const Tensor hidden = logistic(gate(3)) * unary(ScalarOp::Tanh, cell);
  const std::array outputs{hidden, cell, joined, sums};
  for (size_t i = 0; i < outputs.size(); ++i) scope.set(outputs.at(i), i);
  if (!scope.op().input(1).constant) scope.update(1, hidden);
  if (!scope.op().input(4).constant) scope.update(4, cell);
}

Lowering import_lstm(Op& op) {
  const auto params = op.params<host::LstmParams>();
  if (params.is_basic != 0) {
    op.expect_same_type({0, 1, 2, 3, 4});
    require(op.outputs().size() == 4, "it does not have four outputs");
    for (const size_t state : {1, 4}) {
      if (!op.input(state).constant) op.updates(state);
    }
    return lower_basic_lstm;
  }
  expect_full_lstm(op, params.cell);
  return [params](Scope& scope) {
    const Tensor x = expect_rank(scope.input(0), 2, "input");
    Lstm lstm(scope, params.cell, x.size(0));
    scope.set(lstm.step(lstm.project(x)));
    lstm.save_state();
  };
}

}  // namespace

OpFamily recurrent_ops() {
  return {"Recurrent",
          false,
          {
              {"LSTM", kFloat, import_lstm, "Full and basic kernels. int8 weights become floats"},
              {"UNIDIRECTIONAL_SEQUENCE_LSTM", kFloat, import_sequence_lstm,
               "A few dispatches for each step. int8 weights become floats"},
          }};
}

}  // namespace litejet::import
