#include "import/normalization.h"

#include <cmath>

#include "import/families.h"
#include "import/lengths.h"
#include "import/quantization.h"
#include "import/sliding.h"

namespace litejet::import {
namespace {

Axes last_axis(Tensor x) { return {resolve_axis(-1, x.rank())}; }

Tensor below_maximum(Tensor x) { return x - reduce(ScalarOp::Max, x, last_axis(x)); }

/// A function on [`low`, `high`], for `x` from 0 to 65535, in 15 fractional bits. Like the CPU
/// kernels, it interpolates between 513 samples, each lowered by half the error at its midpoint.
Tensor look_up(Tensor x, double low, double high, double (*function)(double)) {
  constexpr int kSteps = 512;
  constexpr double kStepsInOne = 65536 / 2.0;
  const auto at = [&](double step) {
    return function(low + (high - low) * step / kSteps) * kStepsInOne;
  };
  std::vector<int64_t> samples;
  for (int i = 0; i <= kSteps; ++i) {
    const double sample = std::round(at(i));
    const double error =
        i == kSteps ? 0 : std::round((at(i + 1) + sample) / 2) - std::round(at(i + 0.5));
    samples.push_back(
        static_cast<int64_t>(std::min(sample - std::round(error / 2), kStepsInOne - 1)));
  }
  const Tensor table = integers(x.graph(), samples, Type::Int16);
  x = clamp(x, 0, 65535);
  const Tensor base = gather(table, x >> 7, 0);
  return base + (((gather(table, (x >> 7) + 1, 0) - base) * (x & 127) + 64) >> 7);
}

/// At 16 bits the CPU kernel's tables are several steps from a true softmax, so they are followed.
Tensor softmax_int16(const Padded& padded, double input_scale) {
  const Tensor x = masked(padded, last_axis(padded), lowest(padded.type()));
  constexpr double kRange = 10;
  const Tensor steps = rescale(below_maximum(x), {input_scale * 65535 / kRange}) + 65535;
  const Tensor powers = look_up(steps, -kRange, 0, [](double v) { return std::exp(v); });
  const Tensor sum = live_reduce(ScalarOp::Add, {powers, padded.lengths()}, last_axis(x));
  // The sum is 2^`magnitude` times a fraction from 1 to 2, which is held with 16 fractional bits.
  const Tensor estimate = (bitcast(cast(sum, Type::Float32), Type::Int32) >> 23) - 127;
  const Tensor magnitude = estimate - cast(equal(sum >> estimate, 0), Type::Int32);
  const Tensor fraction = ((sum << (30 - magnitude)) + (1 << 13)) >> 14;
  const Tensor reciprocal = look_up(fraction - 65536, 0, 1, [](double v) { return 1 / (1 + v); });
  return clamp((powers * reciprocal + (scalar_like(sum, 1) << (magnitude - 1))) >> magnitude, 0,
               32767);
}

/// The real values of the first input, with `fill` past the end of each row.
Tensor rows_of(Scope& scope, float fill) {
  const Padded x = scope.padded(0);
  scope.stand_in(0, x);
  return masked({scope.real(0), x.lengths()}, last_axis(x), Scalar::of_float(fill));
}

Lowering import_softmax(Op& op) {
  require(op.output().is(op.input(0).is(kFloat) ? Kinds{kFloat} : kQuantized),
          "its output's type does not fit its input's");
  return [beta = op.params<float>()](Scope& scope) {
    const TensorInfo& input = scope.op().input(0);
    const Padded x = scope.padded(0);
    const size_t last = last_axis(x)[0];
    require(beta > 0 || x.is_full(last), "its beta is not positive, and its rows' length varies");
    if (input.is(kQuantized16) && scope.op().output().is(kQuantized16)) {
      scope.set(softmax_int16(x, input.quantization.scale() * beta));
    } else {
      scope.set_real(softmax(rows_of(scope, -HUGE_VALF), beta));
    }
    scope.cut(x.lengths());
    if (input.is(kFloat) && x.length(last).least() > 0) scope.output().zeroed_axis = last;
  };
}

Lowering import_log_softmax(Op& op) {
  op.expect_same_type({0});
  return [](Scope& scope) {
    const Tensor x = below_maximum(rows_of(scope, -HUGE_VALF));
    scope.set_real(
        x - unary(ScalarOp::Log, reduce(ScalarOp::Add, unary(ScalarOp::Exp, x), last_axis(x))));
    scope.cut(scope.padded(0).lengths());
  };
}

Lowering import_l2_normalization(Op& op) {
  op.expect_same_type({0});
  require(!op.has_params() || op.params<host::Activation>() == host::Activation::None,
          "a fused activation is not supported, as on the CPU");
  return [](Scope& scope) {
    const Tensor x = rows_of(scope, 0);
    const Tensor norm = unary(ScalarOp::Sqrt, reduce(ScalarOp::Add, x * x, last_axis(x)));
    scope.set_real(x / maximum(norm, 1e-6));
    scope.cut(scope.padded(0).lengths());
  };
}

Lowering import_local_response_normalization(Op& op) {
  op.expect_same_type({0});
  const auto params = op.params<host::LocalResponseNormParams>();
  require(params.radius >= 0, "its radius is negative");
  return [params](Scope& scope) {
    const Tensor x = expect_rank(scope.input(0), 4, "input");
    const Tensor lines = reshape(x * x, {-1, 1, x.size(3), 1});
    const int64_t radius = std::min<int64_t>(params.radius, x.size(3));
    const graph::Window window{{},
                               slide(host::Padding::Same, x.size(3), 2 * radius + 1, 1),
                               ScalarOp::Add,
                               Scalar::of_float(0)};
    const Tensor energy = params.bias + params.alpha * reshape(pool(lines, window), x.shape());
    scope.set(x * binary(ScalarOp::Pow, energy, -params.beta));
  };
}

}  // namespace

Tensor softmax(Tensor logits, double beta) {
  const Tensor powers = unary(ScalarOp::Exp, below_maximum(logits) * beta);
  return powers * unary(ScalarOp::Reciprocal, reduce(ScalarOp::Add, powers, last_axis(logits)));
}

Tensor standardize(Tensor x, const Axes& axes, double epsilon) {
  const Tensor deviation = x - mean(x, axes);
  return deviation * unary(ScalarOp::Rsqrt, mean(deviation * deviation, axes) + epsilon);
}

OpFamily normalization_ops() {
  return {"Normalisation",
          false,
          {
              {"L2_NORMALIZATION", kFloat | kQuantized8, import_l2_normalization},
              over_leading_axes(
                  1, {"LOCAL_RESPONSE_NORMALIZATION", kFloat, import_local_response_normalization}),
              {"LOG_SOFTMAX", kFloat | kQuantized8, import_log_softmax},
              {"SOFTMAX", kReal, import_softmax},
          }};
}

}  // namespace litejet::import
