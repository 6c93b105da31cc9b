// Sizes and positions that may be known only at run time.
#pragma once

#include <map>
#include <optional>

#include "base/hash.h"
#include "graph/intervals.h"

namespace litejet::graph {

/// A polynomial in integer scalars of a graph, with bounds. So `i + 1 - i` is known to be 1, and
/// two lengths can be seen to be the same.
class Size {
 public:
  Size(int64_t value = 0);
  /// An Int32 scalar within `range`. Those with equal keys are equal.
  Size(Tensor value, const Hash& key, Interval range);

  std::optional<int64_t> known() const;
  int64_t least() const;
  int64_t most() const;
  /// As an Int32 scalar.
  Tensor value(Graph& graph) const;

  bool operator==(const Size&) const = default;
  friend Size operator+(Size a, const Size& b);
  friend Size operator*(const Size& a, const Size& b);
  friend Size operator-(const Size& a, const Size& b) { return a + b * -1; }
  /// Rounds towards zero. A divisor below 1 counts as 1.
  friend Size operator/(const Size& a, const Size& b);
  friend Size minimum(const Size& a, const Size& b);
  friend Size maximum(const Size& a, const Size& b);
  friend Size clamp(const Size& x, const Size& low, const Size& high) {
    return minimum(maximum(x, low), high);
  }
  /// 1 or 0.
  friend Size is_negative(const Size& x) { return clamp(x * -1, 0, 1); }
  friend Size distance(const Size& a, const Size& b) { return maximum(a - b, b - a); }

 private:
  struct Unknown {
    Hash key;
    Tensor value;
    Interval range;

    bool operator==(const Unknown& other) const { return key == other.key; }
    auto operator<=>(const Unknown& other) const { return key <=> other.key; }
  };
  using Factors = std::vector<Unknown>;  ///< Sorted

  static Size opaque(ScalarOp op, const Size& a, const Size& b, Interval range);
  void add_term(const Factors& factors, int64_t coefficient);
  /// The quotient of the terms that `divisor` divides, and the other terms.
  std::pair<Size, Size> split(const Size& divisor) const;
  Interval range() const;
  Hash key() const;

  std::map<Factors, int64_t> terms_;  ///< No coefficient is zero
};

using Sizes = std::vector<Size>;

/// The elements of a small tensor of integers.
Sizes sizes_in(Tensor integers);
/// The other way: an Int32 vector.
Tensor vector_of(Graph& graph, const Sizes& sizes);
std::optional<Shape> known(const Sizes& sizes);
Size product(std::span<const Size> sizes);

}  // namespace litejet::graph
