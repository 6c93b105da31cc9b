// Fourier transforms, as matrix products, and the parts of complex numbers.
#include "import/spectral.h"

#include <cmath>
#include <numbers>

#include "import/families.h"
#include "import/lengths.h"

namespace litejet::import {
namespace {

/// Longer transforms are split in two, which keeps their matrices small.
constexpr int64_t kMaxDirectLength = 512;

Tensor real_part(Tensor z) { return bitcast(cast(z, Type::Int32), Type::Float32); }
Tensor imaginary_part(Tensor z) { return real_part(z >> 32); }

Tensor make_complex(Tensor real, Tensor imaginary) {
  const auto bits = [](Tensor part) { return cast(bitcast(part, Type::Int32), Type::Int64); };
  return (bits(imaginary) << 32) | (bits(real) & double{UINT32_MAX});
}

/// [`rows`, 2, `columns`, `parts`]: multiplying by exp(-2 pi i row column / `length`), as a real
/// matrix. With one part, the input is real.
Tensor rotations(graph::Graph& graph, int64_t rows, int64_t columns, int64_t parts,
                 int64_t length) {
  std::vector<float> entries;
  for (int64_t line = 0; line < 2 * rows; ++line) {
    for (int64_t entry = 0; entry < columns * parts; ++entry) {
      const int64_t steps = line / 2 * (entry / parts) % length;
      const double turns = static_cast<double>(steps) / static_cast<double>(length);
      const int64_t quarters = line % 2 - entry % parts;
      entries.push_back(static_cast<float>(
          std::cos(2 * std::numbers::pi * (turns + static_cast<double>(quarters) / 4))));
    }
  }
  return reshape(floats(graph, entries), {rows, 2, columns, parts});
}

Lowering import_rfft2d(Op& op) {
  op.sets_shape(1);
  require(op.output().is(kComplex), "its output is not complex64");
  return [](Scope& scope) {
    Tensor x = scope.input(0);
    const Shape lengths = scope.ints(1);
    require(x.rank() >= 2 && lengths.size() == 2, "it needs a matrix and two lengths");
    for (size_t i = 0; i < 2; ++i) {
      require(lengths[i] > 0 && std::has_single_bit(static_cast<uint64_t>(lengths[i])),
              "the length {} is not a power of two", lengths[i]);
      const size_t axis = x.rank() - 2 + i;
      const int64_t kept = std::min(x.size(axis), lengths[i]);
      x = pad_axis(slice(x, axis, 0, kept), axis, 0, lengths[i] - kept, scalar_like(x, 0));
    }
    Shape shape = x.shape();
    const int64_t bins = shape.back() = lengths[1] / 2 + 1;
    Tensor z = fourier_transform(reshape(x, {-1, lengths[1], 1}), bins);
    if (lengths[0] > 1) {
      const Tensor columns = reshape(transpose(reshape(z, {-1, lengths[0], bins, 2}), {0, 2, 1, 3}),
                                     {-1, lengths[0], 2});
      z = transpose(reshape(fourier_transform(columns, lengths[0]), {-1, bins, lengths[0], 2}),
                    {0, 2, 1, 3});
    }
    const auto part = [&](int64_t i) { return reshape(slice(z, z.rank() - 1, i, 1), shape); };
    scope.set(make_complex(part(0), part(1)));
  };
}

/// The parts are scaled first, where their squares would overflow or vanish.
Tensor magnitude(Tensor z) {
  const Tensor real = unary(ScalarOp::Abs, real_part(z));
  const Tensor imaginary = unary(ScalarOp::Abs, imaginary_part(z));
  const Tensor larger = maximum(real, imaginary);
  const auto by_size = [&](double small) {
    return select(less(0x1p50, larger), 1 / small,
                  select(less(larger, 0x1p-50), small, scalar_like(larger, 1)));
  };
  const Tensor x = real * by_size(0x1p90);
  const Tensor y = imaginary * by_size(0x1p90);
  return select(equal(real, HUGE_VAL) | equal(imaginary, HUGE_VAL), HUGE_VAL,
                unary(ScalarOp::Sqrt, x * x + y * y) * by_size(0x1p-90));
}

OpEntry part_of_complex(std::string_view name, Tensor (*part)(Tensor)) {
  return over_leading_axes(0, {name, kComplex, [part](Op& op) -> Lowering {
                                 require(op.output().is(kFloat), "its output is not float");
                                 return [part](Scope& scope) { scope.set(part(scope.input(0))); };
                               }});
}

}  // namespace

Tensor fourier_transform(Tensor x, int64_t bins) {
  const int64_t count = x.size(0);
  const int64_t length = x.size(1);
  const int64_t parts = x.size(2);
  if (length <= kMaxDirectLength) {
    const Tensor matrix =
        reshape(rotations(x.graph(), bins, length, parts, length), {2 * bins, length * parts});
    return reshape(matmul(reshape(x, {count, length * parts}), matrix), {count, bins, 2});
  }
  // With sample a * fine + b and bin c + coarse * d: transform over a, rotate, transform over b.
  const int64_t coarse = 64;
  const int64_t fine = length / coarse;
  const Tensor columns = reshape(transpose(reshape(x, {count, coarse, fine, parts}), {0, 2, 1, 3}),
                                 {-1, coarse, parts});
  const Tensor first = transpose(
      reshape(fourier_transform(columns, coarse), {count, fine, coarse, 1, 2}), {0, 2, 1, 3, 4});
  const Tensor twiddles = transpose(rotations(x.graph(), coarse, fine, 2, length), {0, 2, 1, 3});
  const auto term = [&](int64_t part) {
    return slice(first, 4, part, 1) * slice(twiddles, 3, part, 1);
  };
  const Tensor second = fourier_transform(reshape(term(0) + term(1), {-1, fine, 2}), fine);
  return slice(reshape(transpose(reshape(second, {count, coarse, fine, 2}), {0, 2, 1, 3}),
                       {count, length, 2}),
               1, 0, bins);
}

OpFamily spectral_ops() {
  return {"Spectra",
          false,
          {
              part_of_complex("COMPLEX_ABS", magnitude),
              part_of_complex("IMAG", imaginary_part),
              part_of_complex("REAL", real_part),
              over_leading_axes(2, {"RFFT2D", kFloat, import_rfft2d, "Always in float32"}),
          }};
}

}  // namespace litejet::import
