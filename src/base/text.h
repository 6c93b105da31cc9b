// Text formatting. {fmt}'s implementation is compiled once, in text.cpp.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace litejet {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

template <typename... Args>
std::string text(fmt::format_string<const Args&...> pattern, const Args&... args) {
  return format_arguments(pattern, fmt::make_format_args(args...));
}

template <typename Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string joined;
  std::string_view gap;
  for (const auto& item : items) {
    joined += text("{}{}", gap, item);
    gap = separator;
  }
  return joined;
}

/// The pieces between separators, without surrounding spaces. Empty pieces are dropped.
std::vector<std::string> split(std::string_view list, char separator);

std::string lower_case(std::string_view original);

inline bool contains(std::string_view whole, std::string_view part) {
  return whole.find(part) != std::string_view::npos;
}

}  // namespace litejet
