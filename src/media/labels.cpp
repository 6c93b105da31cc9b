#include "media/labels.h"

#include <algorithm>

#include "base/error.h"

namespace litejet::media {

Labels read_labels(ByteView file) {
  std::string_view rest = characters_of(file);
  require(rest.find('\0') == rest.npos, "it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  rest = rest.substr(0, rest.find_last_not_of(" \t\r\n") + 1);
  require(!rest.empty(), "it is empty");
  Labels labels;
  while (!rest.empty()) {
    std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    labels.emplace_back(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
  }
  return labels;
}

}  // namespace litejet::media
