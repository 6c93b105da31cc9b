// Header-only here, so that the shipped library does not depend on libfmt.so.
#define FMT_HEADER_ONLY
#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace litejet {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::vector<std::string> split(std::string_view list, char separator) {
  std::vector<std::string> pieces;
  while (!list.empty()) {
    const std::string_view piece = list.substr(0, list.find(separator));
    list.remove_prefix(std::min(list.size(), piece.size() + 1));
    const size_t first = piece.find_first_not_of(' ');
    if (first != std::string_view::npos) {
      pieces.emplace_back(piece.substr(first, piece.find_last_not_of(' ') - first + 1));
    }
  }
  return pieces;
}

std::string lower_case(std::string_view original) {
  std::string lowered(original);
  for (char& letter : lowered) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return lowered;
}

}  // namespace litejet
