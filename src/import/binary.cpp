#include <algorithm>
#include <cmath>

#include "import/families.h"
#include "import/quantization.h"

namespace litejet::import {
namespace {

using host::Activation;
using BinaryFunction = std::function<Tensor(Scope&, Tensor, Tensor)>;

BinaryFunction plain(ScalarOp op) {
  return [op](Scope& /*scope*/, Tensor a, Tensor b) { return binary(op, a, b); };
}

Activation fused_activation(Op& op) {
  return op.has_params() ? expect_clamp(op.params<Activation>()) : Activation::None;
}

Lowering lower_real(Op& op, const BinaryFunction& function,
                    Activation activation = Activation::None) {
  op.expect_same_type({0, 1});
  return [=](Scope& scope) {
    scope.set_real(function(scope, scope.real(0), scope.real(1)), activation);
  };
}

OpEntry real_op(std::string_view name, Kinds kinds, const BinaryFunction& function) {
  return {name, kinds, [function](Op& op) { return lower_real(op, function); }};
}

/// Both operands are brought to a common scale, with bits to spare, before they are combined.
Lowering import_sum(Op& op, ScalarOp scalar_op) {
  const Activation activation = fused_activation(op);
  if (!op.input(0).is(kQuantized)) return lower_real(op, plain(scalar_op), activation);
  op.expect_same_type({0, 1});
  return [=](Scope& scope) {
    const Op& self = scope.op();
    const int spare_bits = self.output().is(kQuantized16) ? 15 : 20;
    const double common =
        2 * std::max(self.input(0).quantization.scale(), self.input(1).quantization.scale());
    const auto operand = [&](size_t i) {
      return rescale(centered(scope.input(i), self.input(i)) << spare_bits,
                     {self.input(i).quantization.scale() / common});
    };
    const Tensor a = operand(0);
    const Tensor sum = binary(scalar_op, a, operand(1));
    const double factor = std::ldexp(common / self.output().quantization.scale(), -spare_bits);
    scope.set(saturate(rescale(sum, {factor}), self.output(), bounds_of(activation)));
  };
}

Lowering import_mul(Op& op) {
  const Activation activation = fused_activation(op);
  if (!op.input(0).is(kQuantized)) return lower_real(op, plain(ScalarOp::Mul), activation);
  op.expect(1, op.input(0).kind);
  require(op.output().is(kQuantized) && op.input(0).quantization.is_per_tensor() &&
              op.input(1).quantization.is_per_tensor(),
          "its operands and output must each have one scale");
  return [=](Scope& scope) {
    const Op& self = scope.op();
    const Tensor product =
        centered(scope.input(0), self.input(0)) * centered(scope.input(1), self.input(1));
    const float factor = self.input(0).quantization.scales[0] *
                         self.input(1).quantization.scales[0] /
                         self.output().quantization.scales[0];
    scope.set(saturate(rescale(product, {factor}), self.output(), bounds_of(activation)));
  };
}

Tensor divide(Scope& scope, Tensor a, Tensor b) {
  if (a.is_float()) return a / b;
  const Tensor is_zero = equal(b, 0);
  scope.check(!is_zero, "an integer is divided by zero");
  // On a CPU device, the lowest integer over -1 would trap, as a division by zero would.
  const Tensor negates = equal(b, -1);
  return select(negates, -a, a / select(is_zero | negates, 1, b));
}

Tensor have_opposite_signs(Tensor a, Tensor b) {
  return (less(a, 0) & less(0, b)) | (less(0, a) & less(b, 0));
}

/// The floor of the true quotient. Rounding may have lifted the float one to a whole number, and
/// the exact remainder tells if it has.
Tensor floor_divide_floats(Tensor a, Tensor b) {
  const auto size = [](Tensor x) { return unary(ScalarOp::Abs, x); };
  const Tensor quotient = a / b;
  const Tensor floor = unary(ScalarOp::Floor, quotient);
  const Tensor rest = binary(ScalarOp::Remainder, a, b);
  const Tensor is_past_half = less(size(b), 2 * size(rest));
  const Tensor is_short = select(have_opposite_signs(rest, b), !is_past_half, is_past_half);
  const Tensor was_lifted =
      equal(floor, quotient) & is_short & less(size(floor), 0x1p24) & less(size(b), HUGE_VAL);
  return select(was_lifted, floor - 1, floor);
}

Tensor floor_divide(Scope& scope, Tensor a, Tensor b) {
  if (a.is_float()) return floor_divide_floats(a, b);
  const Tensor quotient = divide(scope, a, b);
  return quotient - cast(have_opposite_signs(a - quotient * b, b), quotient.type());
}

Tensor floor_modulo(Scope& scope, Tensor a, Tensor b) {
  const Tensor rest =
      a.is_float() ? binary(ScalarOp::Remainder, a, b) : a - divide(scope, a, b) * b;
  return select(have_opposite_signs(rest, b), rest + b, rest);
}

Tensor power_by_squaring(Tensor base, int64_t exponent) {
  if (exponent == 1) return base;
  const Tensor even = power_by_squaring(base * base, exponent / 2);
  return exponent % 2 == 0 ? even : even * base;
}

Tensor power(Scope& scope, Tensor base, Tensor exponent) {
  if (const auto known = exponent.size() == 1 ? known_values(exponent) : std::nullopt) {
    const double n = known->front().number();
    if (n >= 1 && n <= 16 && n == std::floor(n)) {
      const Tensor product = power_by_squaring(base, static_cast<int64_t>(n));
      return broadcast(n > 1 ? saturate_overflow(product) : product,
                       graph::broadcast_shapes(base.shape(), exponent.shape()));
    }
  }
  if (base.is_float()) return binary(ScalarOp::Pow, base, exponent);
  scope.check(less_equal(0, exponent), "an integer has a negative exponent");
  Tensor result = scalar_like(base, 1);
  for (int bit = 0; bit < 31; ++bit) {
    result = result * select(equal((exponent >> bit) & 1, 1), base, 1);
    base = base * base;
  }
  return result;
}

Tensor squared_difference(Scope& /*scope*/, Tensor a, Tensor b) {
  const Tensor difference = a - b;
  return difference * difference;
}

/// These pick stored values, whatever their scales. If either is NaN, the CPU gives the second.
OpEntry picking_op(std::string_view name, ScalarOp scalar_op) {
  return {name, kNumber, [scalar_op](Op& op) -> Lowering {
            op.expect_same_type({0, 1});
            return [scalar_op](Scope& scope) {
              scope.set(binary(scalar_op, scope.input(1), scope.input(0)));
            };
          }};
}

OpEntry comparison(std::string_view name, Kinds kinds,
                   const std::function<Tensor(Tensor, Tensor)>& compare) {
  return {name, kinds, [compare](Op& op) -> Lowering {
            op.expect(1, op.input(0).kind);
            require(scalar_type(op.input(0).type) == scalar_type(op.input(1).type),
                    "its operands have different types");
            return [compare](Scope& scope) { scope.set(compare(scope.real(0), scope.real(1))); };
          }};
}

Lowering import_add_n(Op& op) {
  for (size_t i = 0; i < op.inputs().size(); ++i) op.expect_same_type({i});
  return [](Scope& scope) {
    const Tensors terms = scope.all_inputs();
    Tensor sum = terms[0];
    for (const Tensor term : std::span(terms).subspan(1)) sum = sum + term;
    scope.set(saturate_overflow(sum));
  };
}

/// SELECT lines a vector condition up with the first axis. SELECT_V2 broadcasts as usual.
Lowering import_select(Op& op, bool vector_picks_rows) {
  op.expect(0, kBool);
  op.expect_same_type({1, 2});
  return [vector_picks_rows](Scope& scope) {
    Tensor condition = scope.input(0);
    const Tensor chosen = scope.input(1);
    if (vector_picks_rows && condition.rank() == 1 && chosen.rank() > 1)
      condition = along(condition, 0, chosen.rank());
    scope.set(select(condition, chosen, scope.input(2)));
  };
}

}  // namespace

OpFamily binary_ops() {
  constexpr Kinds kExact = kFloat | kInteger | kNarrow;
  return {
      "Element-wise, several operands",
      true,
      {
          {"ADD", kNumber, [](Op& op) { return import_sum(op, ScalarOp::Add); }},
          {"ADD_N", kFloat | kInteger, import_add_n},
          real_op("ATAN2", kFloat, plain(ScalarOp::Atan2)),
          {"DIV", kReal | kInteger,
           [](Op& op) { return lower_real(op, divide, fused_activation(op)); }},
          comparison("EQUAL", kNumber | kBool, [](Tensor a, Tensor b) { return equal(a, b); }),
          real_op("FLOOR_DIV", kExact, floor_divide),
          real_op("FLOOR_MOD", kExact, floor_modulo),
          comparison("GREATER", kNumber, [](Tensor a, Tensor b) { return less(b, a); }),
          comparison("GREATER_EQUAL", kNumber, [](Tensor a, Tensor b) { return less_equal(b, a); }),
          comparison("LESS", kNumber, [](Tensor a, Tensor b) { return less(a, b); }),
          comparison("LESS_EQUAL", kNumber, [](Tensor a, Tensor b) { return less_equal(a, b); }),
          real_op("LOGICAL_AND", kBool, plain(ScalarOp::And)),
          real_op("LOGICAL_OR", kBool, plain(ScalarOp::Or)),
          picking_op("MAXIMUM", ScalarOp::AtLeast),
          picking_op("MINIMUM", ScalarOp::AtMost),
          {"MUL", kNumber | kUnsigned, import_mul},
          comparison("NOT_EQUAL", kNumber | kBool, [](Tensor a, Tensor b) { return !equal(a, b); }),
          real_op("POW", kFloat | kInteger, power),
          real_op("PRELU", kReal,
                  [](Scope&, Tensor x, Tensor alpha) { return select(less(x, 0), x * alpha, x); }),
          {"SELECT", kAnyKind, [](Op& op) { return import_select(op, true); }, "", 1},
          {"SELECT_V2", kAnyKind, [](Op& op) { return import_select(op, false); }, "", 1},
          real_op("SQUARED_DIFFERENCE", kReal | kInteger, squared_difference),
          {"SUB", kNumber, [](Op& op) { return import_sum(op, ScalarOp::Sub); }},
      }};
}

}  // namespace litejet::import
