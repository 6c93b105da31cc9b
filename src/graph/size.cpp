#include "graph/size.h"

#include <algorithm>

#include "graph/ops.h"

namespace litejet::graph {
namespace {

int64_t to_integer(double bound) {
  return static_cast<int64_t>(std::clamp(bound, -0x1p61, 0x1p61));
}

/// Wraps, as the graph's integers do.
int64_t apply(ScalarOp op, int64_t a, int64_t b) {
  return evaluate(op, std::array{Scalar{ScalarType::Long, a}, Scalar{ScalarType::Long, b}}).bits;
}

}  // namespace

Size::Size(int64_t value) { add_term({}, value); }

Size::Size(Tensor value, const Hash& key, Interval range) {
  range = {std::max<double>(range.low, INT32_MIN), std::min<double>(range.high, INT32_MAX)};
  if (range.low == range.high) {
    add_term({}, to_integer(range.low));
  } else {
    add_term({{key, value, range}}, 1);
  }
}

void Size::add_term(const Factors& factors, int64_t coefficient) {
  int64_t& sum = terms_[factors];
  sum = apply(ScalarOp::Add, sum, coefficient);
  if (sum == 0) terms_.erase(factors);
}

std::optional<int64_t> Size::known() const {
  if (terms_.empty()) return 0;
  const auto& [factors, coefficient] = *terms_.rbegin();
  return factors.empty() ? std::optional(coefficient) : std::nullopt;
}

Interval Size::range() const {
  Interval sum{0, 0};
  for (const auto& [factors, coefficient] : terms_) {
    Interval term{static_cast<double>(coefficient), static_cast<double>(coefficient)};
    for (const Unknown& factor : factors) term = term * factor.range;
    sum = {sum.low + term.low, sum.high + term.high};
  }
  return sum;
}

int64_t Size::least() const { return known().value_or(to_integer(range().low)); }
int64_t Size::most() const { return known().value_or(to_integer(range().high)); }

Hash Size::key() const {
  Hash hash;
  for (const auto& [factors, coefficient] : terms_) {
    hash.add(coefficient);
    for (const Unknown& factor : factors) hash.add(factor.key);
  }
  return hash;
}

Tensor Size::value(Graph& graph) const {
  const auto number = [&](int64_t value) {
    return scalar(graph, Type::Int32,
                  {ScalarType::Int, std::clamp<int64_t>(value, INT32_MIN, INT32_MAX)});
  };
  std::optional<Tensor> sum;
  for (const auto& [factors, coefficient] : terms_) {
    std::optional<Tensor> term;
    if (coefficient != 1 || factors.empty()) term = number(coefficient);
    for (const Unknown& factor : factors) term = term ? *term * factor.value : factor.value;
    sum = sum ? *sum + term.value() : term;
  }
  return sum ? *sum : number(0);
}

Size Size::opaque(ScalarOp op, const Size& a, const Size& b, Interval range) {
  Graph& graph = (a.known() ? b : a).terms_.rbegin()->first.front().value.graph();
  return {binary(op, a.value(graph), b.value(graph)), a.key().add(op).add(b.key()), range};
}

Size operator+(Size a, const Size& b) {
  for (const auto& [factors, coefficient] : b.terms_) a.add_term(factors, coefficient);
  return a;
}

Size operator*(const Size& a, const Size& b) {
  constexpr size_t kMaxTerms = 64;
  constexpr size_t kMaxFactors = 16;
  Size result;
  for (const auto& [left, left_coefficient] : a.terms_) {
    for (const auto& [right, right_coefficient] : b.terms_) {
      Size::Factors factors;
      std::ranges::merge(left, right, std::back_inserter(factors));
      if (factors.size() > kMaxFactors || result.terms_.size() > kMaxTerms)
        return Size::opaque(ScalarOp::Mul, a, b, a.range() * b.range());
      result.add_term(factors, apply(ScalarOp::Mul, left_coefficient, right_coefficient));
    }
  }
  return result;
}

std::pair<Size, Size> Size::split(const Size& divisor) const {
  if (divisor.terms_.size() != 1 || divisor.terms_.begin()->second < 1) return {0, *this};
  const auto& [common, multiple] = *divisor.terms_.begin();
  std::pair<Size, Size> parts;
  for (const auto& [factors, coefficient] : terms_) {
    if (coefficient % multiple == 0 && std::ranges::includes(factors, common)) {
      Factors others;
      std::ranges::set_difference(factors, common, std::back_inserter(others));
      parts.first.add_term(others, coefficient / multiple);
    } else {
      parts.second.add_term(factors, coefficient);
    }
  }
  return parts;
}

Size operator/(const Size& a, const Size& b) {
  const Size divisor = maximum(b, 1);
  if (a.known() && divisor.known()) return a.least() / divisor.least();
  const auto [quotient, rest] = a.split(divisor);
  if (rest == 0) return quotient;
  if (rest != a && std::min(a.least(), rest.least()) >= 0) return quotient + rest / divisor;
  return Size::opaque(ScalarOp::Div, a, divisor, whole_quotient(a.range(), divisor.range()));
}

Size minimum(const Size& a, const Size& b) {
  if (a.known() && b.known()) return std::min(a.least(), b.least());
  const Interval excess = (a - b).range();
  if (a.most() <= b.least() || excess.high <= 0) return a;
  if (b.most() <= a.least() || excess.low >= 0) return b;
  const Interval x = a.range();
  const Interval y = b.range();
  return Size::opaque(ScalarOp::AtMost, a, b, {std::min(x.low, y.low), std::min(x.high, y.high)});
}

Size maximum(const Size& a, const Size& b) {
  if (a.known() && b.known()) return std::max(a.least(), b.least());
  const Interval excess = (a - b).range();
  if (a.most() <= b.least() || excess.high <= 0) return b;
  if (b.most() <= a.least() || excess.low >= 0) return a;
  const Interval x = a.range();
  const Interval y = b.range();
  return Size::opaque(ScalarOp::AtLeast, a, b, {std::max(x.low, y.low), std::max(x.high, y.high)});
}

Tensor vector_of(Graph& graph, const Sizes& sizes) {
  if (const std::optional<Shape> values = known(sizes)) return integers(graph, *values);
  Tensors elements;
  for (const Size& size : sizes) elements.push_back(reshape(size.value(graph), {1}));
  return concat(elements, 0);
}

std::optional<Shape> known(const Sizes& sizes) {
  Shape shape;
  for (const Size& size : sizes) {
    if (!size.known()) return std::nullopt;
    shape.push_back(size.least());
  }
  return shape;
}

Size product(std::span<const Size> sizes) {
  Size result = 1;
  for (const Size& size : sizes) result = result * size;
  return result;
}

}  // namespace litejet::graph
