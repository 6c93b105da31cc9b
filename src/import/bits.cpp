// Ops on the stored bits of integers, and StableHLO's arithmetic, which knows nothing of scales.
#include "import/families.h"
#include "import/lengths.h"

namespace litejet::import {
namespace {

constexpr Kinds kWhole = kInteger | kNarrow | kUnsigned;

double last_bit(const Scope& scope) {
  return static_cast<double>(bits_of(scope.op().output().type) - 1);
}

OpEntry of_two(std::string_view name, Kinds kinds,
               const std::function<Tensor(const Scope&, Tensor, Tensor)>& function,
               std::string_view note = {}) {
  const auto import = [function](Op& op) -> Lowering {
    op.expect_same_type({0, 1});
    return [function](Scope& scope) { scope.set(function(scope, scope.real(0), scope.real(1))); };
  };
  return {name, kinds, import, note};
}

/// Booleans have `logical` in place of `op`.
OpEntry plain(std::string_view name, Kinds kinds, ScalarOp op, ScalarOp logical) {
  return of_two(name, kinds, [=](const Scope& /*scope*/, Tensor a, Tensor b) {
    return binary(a.type() == Type::Bool ? logical : op, a, b);
  });
}

Tensor shift_right(const Scope& scope, Tensor x, Tensor places) {
  return x >> clamp(places, 0, last_bit(scope));
}

Tensor shift_left(const Scope& scope, Tensor x, Tensor places) {
  const Tensor within = clamp(places, 0, last_bit(scope));
  return select(equal(places, within), x << within, 0);
}

/// The least significant piece comes first, along a new last axis.
Tensor split_bits(Tensor x, int64_t bits) {
  const Tensor shifts = iota(x.graph(), bits_of(x.type()) / bits) * static_cast<double>(bits);
  return expand(x, x.rank()) >> cast(shifts, full_type(scalar_type(x.type())));
}

Tensor join_bits(Tensor x, int64_t bits) {
  const int64_t width = bits_of(x.type());
  require(x.rank() > 0 && x.shape().back() == bits / width, "the shape {} does not end in {}",
          describe(x.shape()), bits / width);
  const Tensor pieces = cast(x, bits == 64 ? Type::Int64 : Type::Int32) &
                        static_cast<double>((int64_t{1} << width) - 1);
  Tensor joined = scalar_like(pieces, 0);
  for (int64_t i = 0; i < bits / width; ++i)
    joined = joined | (slice(pieces, x.rank() - 1, i, 1) << static_cast<double>(i * width));
  return reshape(joined, Shape(x.shape().begin(), x.shape().end() - 1));
}

Lowering import_bitcast(Op& op) {
  // Kernels widen a half as they load it, and that may change the bits of a NaN.
  for (const Type type : {op.input(0).type, op.output().type}) {
    require(type != Type::Float16 && type != Type::Int4 && type != Type::Bool,
            "the bits of float16, int4 and bool are out of reach");
  }
  return [type = op.output().type](Scope& scope) {
    const Padded input = scope.padded(0);
    Sizes lengths = input.lengths();
    Tensor x = input.is_float() ? bitcast(input, Type::Int32) : Tensor(input);
    if (bits_of(type) < bits_of(x.type())) {
      x = split_bits(x, bits_of(type));
      lengths.emplace_back(x.shape().back());
    } else if (bits_of(type) > bits_of(x.type())) {
      x = join_bits(x, bits_of(type));
      common_length(scope, lengths.back(), input.shape().back());
      lengths.pop_back();
    }
    scope.set({type == Type::Float32 ? bitcast(cast(x, Type::Int32), type) : x, lengths});
  };
}

}  // namespace

OpFamily bit_ops() {
  using enum ScalarOp;
  constexpr Kinds kPlain = kFloat | kWhole | kBool;
  OpFamily family =
      element_by_element({"Bits, and StableHLO's arithmetic",
                          true,
                          {
                              plain("BITWISE_XOR", kWhole, Xor, Xor),
                              of_two("RIGHT_SHIFT", kWhole, shift_right),
                              plain("STABLEHLO_ADD", kPlain, Add, Or),
                              plain("STABLEHLO_AND", kWhole | kBool, And, And),
                              plain("STABLEHLO_MAXIMUM", kPlain, AtLeast, Or),
                              plain("STABLEHLO_MINIMUM", kPlain, AtMost, And),
                              plain("STABLEHLO_MULTIPLY", kPlain, Mul, And),
                              of_two("STABLEHLO_SHIFT_LEFT", kInteger | kNarrow, shift_left,
                                     "A shift outside the type's width gives zero"),
                          }});
  family.ops.insert(family.ops.begin(), {"BITCAST", kNumber | kUnsigned | kComplex, import_bitcast,
                                         "Not to or from float16"});
  return family;
}

}  // namespace litejet::import
