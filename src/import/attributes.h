// The attributes of a custom op, where they are a FlexBuffers map.
#pragma once

#include <map>

#include "import/op.h"

namespace litejet::import {

class Attributes {
 public:
  /// An attribute that is not among `known` could change the meaning, so it declines the op.
  Attributes(Op& op, std::initializer_list<std::string_view> known);

  std::optional<double> find(const std::string& key) const;
  double get(const std::string& key) const;
  /// Both are whole numbers, from `least` up.
  int64_t integer(const std::string& key, int64_t least) const;
  std::vector<int64_t> integers(const std::string& key, int64_t least) const;

 private:
  std::map<std::string, double> numbers_;
  std::map<std::string, std::vector<double>> lists_;
};

}  // namespace litejet::import
