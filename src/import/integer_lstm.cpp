// Quantized LSTMs, rounded at each step as on the CPU. Factors are worked out in float32, as there.
#include <array>
#include <cmath>

#include "import/gate_tables.h"
#include "import/lstm.h"
#include "import/quantization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

constexpr LstmInputs kInputs;
/// Of a gate's input, before the point.
constexpr int kGateBits = 3;
constexpr float kGateScale = 0x1p-12F;
constexpr int kOne = INT16_MAX;

Tensor to_int16(Tensor x) { return clamp(x, INT16_MIN, INT16_MAX); }
Tensor to_int8(Tensor x) { return clamp(x, INT8_MIN, INT8_MAX); }

/// Ties go away from zero.
Tensor shifted_down(Tensor x, int bits) { return (x + (x >> 31) + (1 << (bits - 1))) >> bits; }

/// Sums of (x - `zero`) * w, for int8 operands.
Tensor centered_sums(Tensor x, int64_t zero, Tensor weights, std::optional<Tensor> bias) {
  const Tensor totals = reshape(reduce(ScalarOp::Add, weights, {1}), {-1});
  const Tensor offset = totals * static_cast<double>(-zero);
  return matmul(cast(x, Type::Int8), weights) + folded(bias ? offset + *bias : offset);
}

struct Steps {
  std::array<float, 4> gates{kGateScale, kGateScale, kGateScale, kGateScale};  ///< Before any norm
  Quantization hidden;  ///< Before any projection
  int cell_bits = 0;    ///< Before the point
};

class IntegerLstm {
 public:
  IntegerLstm(const Scope& scope, const host::LstmCellParams& params, const Steps& steps)
      : scope_(scope),
        op_(scope.op()),
        params_(params),
        steps_(steps),
        first_gate_(kInputs.first_gate(op_)) {}

  Tensor run(const Pass& pass) const {
    std::optional<Tensor> bias;
    if (!kInputs.has_norms(op_)) bias = stacked(kInputs.biases());
    const Tensor shares = to_int16(gate_sums(scope_.input(0), 0, kInputs.weights, bias));
    return run_cell(scope_, cast(shares, Type::Int16), pass, {kInputs.hidden, kInputs.cell()},
                    [&](Tensor share, const Tensors& states) {
                      const Tensor sums =
                          gate_sums(states[0], kInputs.hidden, kInputs.recurrent_weights(), {});
                      return step(to_int16(share + sums), states[1]);
                    });
  }

 private:
  float scale_of(size_t input) const { return op_.input(input).quantization.scales.at(0); }
  int64_t zero_of(size_t input) const { return op_.input(input).quantization.zero_point(); }

  Tensor stacked(size_t first_input) const {
    Tensors parts;
    for (size_t gate = first_gate_; gate <= kOutputGate; ++gate)
      parts.push_back(scope_.input(first_input + gate));
    return folded(concat(parts, 0));
  }

  /// Of all gates, each in its own steps. `x` is quantized as the input `like` is.
  Tensor gate_sums(Tensor x, size_t like, size_t weights, const std::optional<Tensor>& bias) const {
    std::vector<double> factors;
    for (size_t gate = first_gate_; gate <= kOutputGate; ++gate) {
      const int64_t cells = expect_rank(scope_.input(weights + gate), 2, "weights").size(0);
      factors.insert(factors.end(), static_cast<size_t>(cells),
                     scale_of(weights + gate) * scale_of(like) / steps_.gates.at(gate));
    }
    return rescale(centered_sums(x, zero_of(like), stacked(weights), bias), factors);
  }

  /// The CPU keeps ten more bits inside, and rounds down the number by which it averages squares.
  Tensor normalize(Tensor x, Gate gate) const {
    const size_t gains = kInputs.norm_gains.value() + gate;
    const int64_t cells = x.size(1);
    const Tensor wide = cast(x, Type::Int64);
    const Tensor mean = reduce(ScalarOp::Add, wide, {1}) * 1024 / static_cast<double>(cells);
    const int64_t share = (1 << 20) / cells;
    const Tensor squares = reduce(ScalarOp::Add, wide * wide, {1}) * static_cast<double>(share);
    const Tensor variance = cast((squares - mean * mean) >> 20, Type::Int32);
    const Tensor guarded =
        select(less(variance, 1), std::max(1.0F, std::floor(10000 * scale_of(gains))), variance);
    const Tensor standard = round_to_int(cast(x * 1024 - cast(mean, Type::Int32), Type::Float32) *
                                         unary(ScalarOp::Rsqrt, cast(guarded, Type::Float32)));
    const Tensor sum = standard * scope_.input(gains) + scope_.input(kInputs.biases() + gate);
    return to_int16(rescale(shifted_down(sum, 10), {scale_of(gains) / kGateScale}));
  }

  Tensor gate_value(Gate gate, Tensor sums, Tensor cell) const {
    Tensor x = slice(sums, 1, (gate - first_gate_) * cell.size(1), cell.size(1));
    if (const size_t peephole = kInputs.peephole(gate);
        gate != kCellGate && op_.has_input(peephole)) {
      const float factor =
          std::ldexp(scale_of(peephole), steps_.cell_bits - 15) / steps_.gates.at(gate);
      x = to_int16(x + rescale(cell * scope_.input(peephole), {factor}));
    }
    if (kInputs.has_norms(op_)) x = normalize(x, gate);
    return gate == kCellGate ? fixed_tanh(x, kGateBits) : fixed_logistic(x, kGateBits);
  }

  static Tensor clip(Tensor x, float limit, float scale) {
    const double steps = std::floor(limit / scale);
    return steps > 0 && steps < kOne + 1 ? clamp(x, -steps, steps) : x;
  }

  Tensor output_of(Tensor product) const {
    const float hidden_scale = steps_.hidden.scales.at(0);
    const Tensor hidden = rescale(product, {static_cast<float>(0x1p-30 / hidden_scale)});
    const int64_t zero = steps_.hidden.zero_point();
    if (!op_.has_input(kInputs.projection())) return to_int8(hidden + static_cast<double>(zero));
    std::optional<Tensor> bias;
    if (op_.has_input(kInputs.projection_bias())) bias = scope_.input(kInputs.projection_bias());
    const Tensor sums = centered_sums(to_int8(hidden - static_cast<double>(zero)), -zero,
                                      scope_.input(kInputs.projection()), bias);
    const float factor = scale_of(kInputs.projection()) * hidden_scale / scale_of(kInputs.hidden);
    const Tensor projected = rescale(sums, {factor}) + static_cast<double>(zero_of(kInputs.hidden));
    const float scale = op_.output().quantization.scales.at(0);
    return clip(to_int8(projected), std::min(params_.projection_clip, 127.5F * scale), scale);
  }

  Tensors step(Tensor sums, Tensor cell) const {
    const auto gate = [&](Gate which) { return gate_value(which, sums, cell); };
    const Tensor forget = gate(kForgetGate);
    const Tensor admit = first_gate_ == kInputGate ? gate(kInputGate) : kOne - forget;
    cell = to_int16(shifted_down(forget * cell, 15) +
                    shifted_down(admit * gate(kCellGate), 15 + steps_.cell_bits));
    cell = clip(cell, params_.cell_clip, scale_of(kInputs.cell()));
    return {output_of(gate(kOutputGate) * fixed_tanh(cell, steps_.cell_bits)), cell};
  }

  const Scope& scope_;
  const Op& op_;
  host::LstmCellParams params_;
  const Steps& steps_;
  Gate first_gate_;
};

void expect_type(const Op& op, size_t first, size_t count, Type type) {
  for (size_t i = first; i < first + count; ++i) {
    if (!op.has_input(i)) continue;
    require(op.input(i).type == type &&
                (type == Type::Int32 || op.input(i).quantization.is_per_tensor()),
            "input {} does not have the type and the one scale that the CPU's kernel reads", i);
  }
}

int bits_before_point(const TensorInfo& cell) {
  const double bits = 15 + std::log2(cell.quantization.scale());
  require(std::abs(bits - std::round(bits)) < 1e-3 && bits > -0.5 && bits < 6.5,
          "the scale of its cells is not a power of two from 2^-15 to 2^-9");
  return static_cast<int>(std::lround(bits));
}

}  // namespace

Lowering import_integer_lstm(Op& op, const host::LstmCellParams& params, const Pass& pass) {
  const std::vector<Quantization> intermediates = op.intermediates();
  require(intermediates.size() == 5,
          "it has {} intermediates, and the kernel with int16 gates has 5", intermediates.size());
  expect_state(op, kInputs.hidden, kQuantized8);
  expect_state(op, kInputs.cell(), kQuantized16);
  expect_type(op, 0, 9, Type::Int8);
  expect_type(op, kInputs.peephole(kInputGate), 3, Type::Int16);
  expect_type(op, kInputs.biases(), 4, Type::Int32);
  expect_type(op, kInputs.projection(), 1, Type::Int8);
  expect_type(op, kInputs.projection_bias(), 1, Type::Int32);
  expect_type(op, kInputs.hidden, 1, Type::Int8);
  expect_type(op, kInputs.norm_gains.value(), 4, Type::Int16);
  require(op.output().type == Type::Int8 && op.output().is(kQuantized8), "its output is not int8");
  require(!op.has_input(kInputs.peephole(kForgetGate)) ||
              element_count(op.input(kInputs.hidden).shape) ==
                  element_count(op.input(kInputs.cell()).shape),
          "with a projection, the CPU gives peepholes to only some of the cells");
  Steps steps{.hidden = intermediates[4], .cell_bits = bits_before_point(op.input(kInputs.cell()))};
  require(steps.hidden.scale() > 0, "its hidden values have no scale");
  for (size_t gate = kInputs.first_gate(op); kInputs.has_norms(op) && gate <= kOutputGate; ++gate) {
    steps.gates.at(gate) = intermediates[gate].scales[0];
    require(steps.gates.at(gate) > 0, "a gate has no scale");
  }
  return [=](Scope& scope) { scope.set(IntegerLstm(scope, params, steps).run(pass)); };
}

Lowering import_basic_integer_lstm(Op& op) {
  constexpr int kCellBits = 4;
  constexpr int kZero = 128;
  expect_type(op, 0, 3, Type::UInt8);
  expect_type(op, 3, 1, Type::Int32);
  expect_type(op, 4, 1, Type::Int16);
  require(op.output(1).is(kQuantized16) && bits_before_point(op.output(1)) == kCellBits,
          "the scale of its cells is not 2^-11");
  const double factor = op.host_quantization(op.input(3).index).scale() / kGateScale;
  return [factor](Scope& scope) {
    const Tensor joined =
        graph::concat({expect_rank(scope.input(0), 2, "input"), scope.input(1)}, 1);
    const Tensor products =
        matmul(cast(joined - kZero, Type::Int8), folded(cast(scope.input(2) - kZero, Type::Int8)),
               scope.op().input(2).quantization.zero_point() - kZero);
    const Tensor sums = to_int16(rescale(products + scope.input(3), {factor}));
    const int64_t cells = sums.size(1) / 4;
    const auto gate = [&](int64_t i) {
      return (i == 1 ? fixed_tanh : fixed_logistic)(slice(sums, 1, i * cells, cells), kGateBits);
    };
    const auto times = [](Tensor a, Tensor b) { return (a * b + (1 << 14)) >> 15; };
    const Tensor cell =
        to_int16(shifted_down(times(gate(0), gate(1)), kCellBits) + times(gate(2), scope.input(4)));
    const Tensor hidden = times(gate(3), fixed_tanh(to_int16(cell * 2), kGateBits));
    finish_basic_lstm(scope, {to_int8(shifted_down(hidden, 8)) + kZero, cell, joined, sums});
  };
}

}  // namespace litejet::import
