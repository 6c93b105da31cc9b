#pragma once

#include <string>
#include <vector>

namespace litejet {

using KeyValues = std::vector<std::pair<std::string, std::string>>;

/// Reads "key=value;key=value".
KeyValues parse_keys(std::string_view list);

/// Whether the value of the key `device` names this one. Up to two digits are an index, and
/// anything else, such as 4090, is part of a name.
bool names_device(const std::string& value, int index, const std::string& name);

}  // namespace litejet
