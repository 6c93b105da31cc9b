#include "shader/index.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/integers.h"
#include "shader/builder.h"

namespace litejet::shader {

Index::Index(Value value, Range range) {
  if (value.is_constant() || range.low == range.high) {
    constant_ = value.is_constant() ? value.definition().a : range.low;
    return;
  }
  builder_ = &value.builder();
  builder_->atoms().try_emplace(value.id(), Atom{.range = range});
  terms_.push_back({value.id(), 1});
}

Index Index::clamped(Value value, Range range) {
  Builder& builder = value.builder();
  const Value raised = apply(ScalarOp::Max, {value, builder.integer(range.low)});
  return {apply(ScalarOp::Min, {raised, builder.integer(range.high)}), range};
}

Range Index::range() const {
  Range total{constant_, constant_};
  for (const Term& term : terms_) {
    const Range atom = builder_->atoms().at(term.atom).range;
    total.low += term.factor * (term.factor > 0 ? atom.low : atom.high);
    total.high += term.factor * (term.factor > 0 ? atom.high : atom.low);
  }
  return total;
}

int64_t Index::stride(int64_t limit) const {
  for (const Term& term : terms_) limit = power_of_two_factor(term.factor, limit);
  return limit;
}

Value Index::value(Builder& builder) const {
  const Range bounds = range();
  require(bounds.low >= INT32_MIN && bounds.high <= INT32_MAX,
          "a tensor is too large: its positions do not fit in 31 bits");
  Value sum = builder.integer(0);
  for (const Term& term : terms_) {
    sum = apply_in_range(
        ScalarOp::Add, sum,
        apply_in_range(ScalarOp::Mul, Value(&builder, term.atom), builder.integer(term.factor)));
  }
  // Last, so that compilers fold it into the address.
  return apply_in_range(ScalarOp::Add, sum, builder.integer(constant_));
}

void Index::add_term(int atom, int64_t factor) {
  const auto place = std::ranges::lower_bound(terms_, atom, {}, &Term::atom);
  if (place == terms_.end() || place->atom != atom) {
    terms_.insert(place, {atom, factor});
  } else {
    place->factor += factor;
    if (place->factor == 0) terms_.erase(place);
  }
}

bool Index::undo_division() {
  for (const Term term : terms_) {
    const Atom& atom = builder_->atoms().at(term.atom);
    const Term partner{atom.quotient, term.factor * atom.divisor};
    if (atom.quotient < 0 || std::ranges::find(terms_, partner) == terms_.end()) continue;
    add_term(term.atom, -term.factor);
    add_term(partner.atom, -partner.factor);
    for (const Term& inner : atom.dividend.terms_) add_term(inner.atom, inner.factor * term.factor);
    constant_ += atom.dividend.constant_ * term.factor;
    return true;
  }
  return false;
}

Index operator+(const Index& a, const Index& b) {
  Index sum = a;
  sum.constant_ += b.constant_;
  if (b.is_constant()) return sum;
  sum.builder_ = b.builder_;
  for (const Index::Term& term : b.terms_) sum.add_term(term.atom, term.factor);
  while (sum.undo_division()) {
  }
  return sum;
}

Index operator*(const Index& index, int64_t factor) {
  if (factor == 0) return 0;
  Index product = index;
  product.constant_ *= factor;
  for (Index::Term& term : product.terms_) term.factor *= factor;
  return product;
}

DivMod Index::split(int64_t divisor) const {
  DivMod parts{0, constant_};
  parts.quotient.builder_ = parts.remainder.builder_ = builder_;
  for (const Term& term : terms_) {
    if (term.factor % divisor == 0) {
      parts.quotient.terms_.push_back({term.atom, term.factor / divisor});
    } else {
      parts.remainder.terms_.push_back(term);
    }
  }
  const int64_t whole = floor_div(parts.remainder.range().low, divisor);
  parts.quotient.constant_ = whole;
  parts.remainder.constant_ -= whole * divisor;
  return parts;
}

DivMod Index::emit_division(int64_t divisor) const {
  const Value dividend = value(*builder_);
  const Value quotient = builder_->emit(Opcode::Quotient, ScalarType::Int, {dividend}, divisor);
  const Value remainder = apply_in_range(
      ScalarOp::Sub, dividend, apply_in_range(ScalarOp::Mul, quotient, builder_->integer(divisor)));
  builder_->atoms().try_emplace(remainder.id(),
                                Atom{{0, divisor - 1}, quotient.id(), divisor, *this});
  return {{quotient, {0, range().high / divisor}}, {remainder, {0, divisor - 1}}};
}

DivMod divmod(const Index& index, int64_t divisor) {
  auto [whole, rest] = index.split(divisor);
  if (rest.range().high < divisor) return {whole, rest};
  // (4i + j) / 24 is i / 6 when j < 4, which keeps the lanes j together.
  std::vector<int64_t> factors;
  for (const Index::Term& term : rest.terms_) factors.push_back(std::abs(term.factor));
  std::ranges::sort(factors, std::greater());
  int64_t common = divisor;
  for (const int64_t factor : factors) {
    common = std::gcd(common, factor);
    if (common == 1) break;
    const auto [coarse, fine] = rest.split(common);
    if (fine.range().high >= common) continue;
    const auto [quotient, remainder] = divmod(coarse, divisor / common);
    return {whole + quotient, remainder * common + fine};
  }
  const auto [quotient, remainder] = rest.emit_division(divisor);
  return {whole + quotient, remainder};
}

Value less(Builder& builder, const Index& a, const Index& b) {
  const Index difference = a - b;
  const Range bounds = difference.range();
  if (bounds.high < 0 || bounds.low >= 0) return builder.boolean(bounds.high < 0);
  // In lowest terms, so that the lanes of one vector share the comparison.
  int64_t common = 0;
  for (const Index::Term& term : difference.terms_) common = std::gcd(common, term.factor);
  const Value terms = ((difference - difference.constant_) / common).value(builder);
  return apply(ScalarOp::Less, {terms, builder.integer(ceil_div(-difference.constant_, common))});
}

Index at_most(const Index& index, int64_t limit) {
  const Range bounds = index.range();
  if (bounds.high <= limit) return index;
  if (bounds.low >= limit) return limit;
  Builder& builder = *index.builder_;
  return {apply(ScalarOp::Min, {index.value(builder), builder.integer(limit)}),
          {bounds.low, limit}};
}

Index nearest_within(const Index& index, int64_t size) {
  const Range bounds = index.range();
  if (bounds.low >= 0) return at_most(index, size - 1);
  if (bounds.high <= 0) return 0;
  return Index::clamped(index.value(*index.builder_), {0, size - 1});
}

Value within(Builder& builder, const Index& index, int64_t size) {
  return (!less(builder, index, 0)) & less(builder, index, size);
}

Index flatten(const Coordinates& coordinates, std::span<const int64_t> shape) {
  Index position;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + coordinates[axis];
  }
  return position;
}

Coordinates unflatten(const Index& position, std::span<const int64_t> shape) {
  Coordinates coordinates(shape.size());
  const auto outermost = static_cast<size_t>(
      std::ranges::find_if(shape, [](int64_t size) { return size != 1; }) - shape.begin());
  if (outermost == shape.size()) return coordinates;
  Index rest = position;
  for (size_t axis = shape.size() - 1; axis > outermost; --axis) {
    auto [quotient, remainder] = divmod(rest, shape[axis]);
    coordinates[axis] = std::move(remainder);
    rest = std::move(quotient);
  }
  coordinates[outermost] = rest;
  return coordinates;
}

}  // namespace litejet::shader
