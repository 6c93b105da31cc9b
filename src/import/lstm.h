#pragma once

#include "import/sequences.h"

namespace litejet::import {

enum Gate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate };

/// The first of each run of an LSTM's inputs. A run has one for each gate, except that the cell
/// gate has no peephole.
struct LstmInputs {
  size_t weights = 1;
  size_t hidden = 18;
  std::optional<size_t> norm_gains = 20;

  size_t recurrent_weights() const { return weights + 4; }
  size_t peephole(Gate gate) const { return weights + 8 + std::min<size_t>(gate, 2); }
  size_t biases() const { return weights + 11; }
  size_t projection() const { return weights + 15; }
  size_t projection_bias() const { return weights + 16; }
  size_t cell() const { return hidden + 1; }

  /// Without weights of its own, the input gate is one minus the forget gate.
  Gate first_gate(const Op& op) const { return op.has_input(weights) ? kInputGate : kForgetGate; }
  bool has_norms(const Op& op) const {
    return norm_gains && op.has_input(*norm_gains + kForgetGate);
  }
};

Lowering import_lstm(Op& op);
Lowering import_sequence_lstm(Op& op);
Lowering import_bidirectional_lstm(Op& op);

/// int8 throughout, but for int16 gates and cells.
Lowering import_integer_lstm(Op& op, const host::LstmCellParams& params, const Pass& pass);
/// uint8, with int16 cells.
Lowering import_basic_integer_lstm(Op& op);
/// Sets the outputs of the basic kernel, and copies the first two to its states.
void finish_basic_lstm(const Scope& scope, const Tensors& outputs);

}  // namespace litejet::import
