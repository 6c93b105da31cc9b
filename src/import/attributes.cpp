#include "import/attributes.h"

#include <flatbuffers/flexbuffers.h>

#include <cmath>

namespace litejet::import {
namespace {

template <typename Vector>
std::vector<double> numbers_in(const Vector& vector) {
  std::vector<double> numbers;
  for (size_t i = 0; i < vector.size(); ++i)
    numbers.push_back(vector[i].IsNumeric() ? vector[i].AsDouble() : NAN);
  return numbers;
}

int64_t whole(const std::string& key, double number, int64_t least) {
  require(
      number >= static_cast<double>(least) && number <= INT32_MAX && number == std::floor(number),
      "its attribute {} holds {}, and not a whole number from {} up", key, number, least);
  return static_cast<int64_t>(number);
}

}  // namespace

Attributes::Attributes(Op& op, std::initializer_list<std::string_view> known) {
  const ByteView bytes = op.raw_attributes();
  if (bytes.empty()) return;
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  require(flexbuffers::VerifyBuffer(data, bytes.size()), "its attributes are damaged");
  const flexbuffers::Map map = flexbuffers::GetRoot(data, bytes.size()).AsMap();
  for (size_t i = 0; i < map.size(); ++i) {
    const std::string key = map.Keys()[i].AsKey();
    // TensorFlow's notes to its converter.
    if (key.starts_with('_')) continue;
    require(std::ranges::find(known, key) != known.end(), "its attribute {} is not known", key);
    const flexbuffers::Reference value = map.Values()[i];
    if (value.IsNumeric() || value.IsBool()) numbers_[key] = value.AsDouble();
    if (value.IsUntypedVector()) lists_[key] = numbers_in(value.AsVector());
    if (value.IsTypedVector()) lists_[key] = numbers_in(value.AsTypedVector());
  }
}

std::optional<double> Attributes::find(const std::string& key) const {
  return numbers_.contains(key) ? std::optional(numbers_.at(key)) : std::nullopt;
}

double Attributes::get(const std::string& key) const {
  require(numbers_.contains(key), "its attribute {} is missing", key);
  return numbers_.at(key);
}

int64_t Attributes::integer(const std::string& key, int64_t least) const {
  return whole(key, get(key), least);
}

std::vector<int64_t> Attributes::integers(const std::string& key, int64_t least) const {
  require(lists_.contains(key) && !lists_.at(key).empty(), "its attribute {} is missing", key);
  std::vector<int64_t> result;
  for (const double number : lists_.at(key)) result.push_back(whole(key, number, least));
  return result;
}

}  // namespace litejet::import
