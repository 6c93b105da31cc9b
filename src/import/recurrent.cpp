// Plain recurrent layers, and the table of all recurrent ops.
#include "import/families.h"
#include "import/lengths.h"
#include "import/lstm.h"
#include "import/quantization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

// An RNN's inputs, after the first of its weights.
constexpr size_t kRecurrentWeights = 1;
constexpr size_t kBias = 2;
constexpr size_t kState = 3;

void expect_rnn(Op& op, host::Activation activation, size_t weights) {
  require(activation != host::Activation::SignBit, "its activation is not supported");
  for (size_t i = 1; i < op.inputs().size(); ++i) expect_real_weights(op, i);
  expect_state(op, weights + kState, kFloat);
}

Tensor run_rnn(const Scope& scope, Tensor shares, size_t weights, host::Activation activation,
               const Pass& pass) {
  const Tensor recurrent = scope.real(weights + kRecurrentWeights);
  return run_cell(scope, shares + scope.input(weights + kBias), pass, {weights + kState},
                  [&](Tensor share, const Tensors& states) {
                    return Tensors{activate(share + matmul(states[0], recurrent), activation)};
                  });
}

Lowering import_one_way_rnn(Op& op, host::Activation activation, const Pass& pass) {
  expect_rnn(op, activation, 1);
  return [=](Scope& scope) {
    scope.set(run_rnn(scope, matmul(scope.input(0), scope.real(1)), 1, activation, pass));
  };
}

Lowering import_rnn(Op& op) { return import_one_way_rnn(op, op.params<host::Activation>(), {}); }

Lowering import_sequence_rnn(Op& op) {
  const auto params = op.params<host::SequenceRnnParams>();
  return import_one_way_rnn(op, params.activation, {params.is_time_major});
}

Lowering import_bidirectional_rnn(Op& op) {
  static constexpr size_t kForward = 1;
  static constexpr size_t kBackward = 5;
  static constexpr size_t kSecondInput = 9;
  static constexpr size_t kSecondWeights = 10;
  const auto params = op.params<host::BidirectionalRnnParams>();
  expect_rnn(op, params.activation, kForward);
  expect_rnn(op, params.activation, kBackward);
  return [params](Scope& scope) {
    const bool has_second = scope.op().has_input(kSecondInput);
    const bool weighs_second = scope.op().has_input(kSecondWeights);
    const auto run = [&](size_t weights, bool is_backward) {
      // A second input with no weights of its own is the backward pass's only one.
      const size_t x = is_backward && has_second && !weighs_second ? kSecondInput : 0;
      Tensor shares = matmul(scope.input(x), scope.real(weights));
      if (has_second && weighs_second) {
        shares = shares + matmul(scope.input(kSecondInput),
                                 scope.real(kSecondWeights + (is_backward ? 1 : 0)));
      }
      return run_rnn(scope, shares, weights, params.activation,
                     {params.is_time_major, is_backward});
    };
    const Tensor forward = run(kForward, false);
    set_both_directions(scope, forward, run(kBackward, true), params.merges_outputs);
  };
}

// An SVDF's inputs.
constexpr size_t kFeatureWeights = 1;
constexpr size_t kTimeWeights = 2;
constexpr size_t kSvdfBias = 3;
constexpr size_t kMemory = 4;

/// Adds the newest features to the memory of each filter, and weighs all that it remembers.
Tensor filter_in_time(const Scope& scope, Tensor features, Tensor weights, int64_t rank) {
  const int64_t batch = expect_rank(features, 2, "input").size(0);
  const int64_t length = expect_rank(weights, 2, "time weights").size(1);
  const Tensor older = slice(reshape(scope.input(kMemory), {batch, -1, length}), 2, 1, length - 1);
  const Tensor memory = graph::concat({older, cast(expand(features, 2), older.type())}, 2);
  scope.update(kMemory, memory);
  const Tensor terms = reshape(memory * weights, {batch, -1, rank * length});
  const Tensor sums = reshape(reduce(ScalarOp::Add, terms, {2}), {batch, -1});
  return scope.op().has_input(kSvdfBias) ? sums + scope.input(kSvdfBias) : sums;
}

/// The CPU asks for a ReLU, and applies none.
void lower_integer_svdf(const Scope& scope, int64_t rank) {
  const Op& op = scope.op();
  const auto scale = [&](size_t i) { return op.input(i).quantization.scales[0]; };
  const Tensor weights = scope.input(kFeatureWeights);
  const Tensor offset = reshape(reduce(ScalarOp::Add, weights, {1}), {-1}) *
                        static_cast<double>(op.input(0).quantization.zero_point());
  const Tensor features = rescale(matmul(scope.input(0), weights) - folded(offset),
                                  {scale(0) * scale(kFeatureWeights) / scale(kMemory)});
  const Tensor sums =
      filter_in_time(scope, clamp(features, INT16_MIN, INT16_MAX), scope.input(kTimeWeights), rank);
  const float factor = scale(kMemory) * scale(kTimeWeights) / op.output().quantization.scales[0];
  scope.set(saturate(rescale(sums, {factor}), op.output()));
}

Lowering import_svdf(Op& op) {
  const auto params = op.params<host::SvdfParams>();
  require(params.rank > 0, "its rank is {}", params.rank);
  require(params.activation != host::Activation::SignBit, "its activation is not supported");
  if (op.input(0).is(kQuantized8)) {
    op.expect_same_type({0, kFeatureWeights});
    op.expect(kTimeWeights, kQuantized16);
    require(op.input(0).type == Type::Int8, "uint8 is not supported");
    expect_state(op, kMemory, kQuantized16);
    return [params](Scope& scope) { lower_integer_svdf(scope, params.rank); };
  }
  for (size_t i = 1; i < kMemory; ++i) expect_real_weights(op, i);
  expect_state(op, kMemory, kFloat);
  return [params](Scope& scope) {
    const Tensor features = matmul(scope.input(0), scope.real(kFeatureWeights));
    scope.set(activate(filter_in_time(scope, features, scope.real(kTimeWeights), params.rank),
                       params.activation));
  };
}

}  // namespace

OpFamily recurrent_ops() {
  return {
      "Recurrent",
      false,
      {
          over_leading_axes(1, {"BIDIRECTIONAL_SEQUENCE_LSTM", kFloat, import_bidirectional_lstm}),
          over_leading_axes(1, {"BIDIRECTIONAL_SEQUENCE_RNN", kFloat, import_bidirectional_rnn}),
          {"LSTM", kFloat | kQuantized8, import_lstm,
           "Full and basic kernels. Quantized ones have int16 gates and cells"},
          {"RNN", kFloat, import_rnn},
          {"SVDF", kFloat | kQuantized8, import_svdf},
          over_leading_axes(1, {"UNIDIRECTIONAL_SEQUENCE_LSTM", kFloat | kQuantized8,
                                import_sequence_lstm, "Quantized ones have int16 gates and cells"}),
          over_leading_axes(1, {"UNIDIRECTIONAL_SEQUENCE_RNN", kFloat, import_sequence_rnn}),
      }};
}

}  // namespace litejet::import
