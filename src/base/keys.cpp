#include "base/keys.h"

#include "base/error.h"

namespace litejet {

KeyValues parse_keys(std::string_view list) {
  KeyValues keys;
  for (const std::string& item : split(list, ';')) {
    const size_t equals = item.find('=');
    require(equals != std::string::npos, "the option '{}' is not of the form key=value", item);
    keys.emplace_back(item.substr(0, equals), item.substr(equals + 1));
  }
  return keys;
}

bool names_device(const std::string& value, int index, const std::string& name) {
  const bool is_index = !value.empty() && value.size() <= 2 &&
                        value.find_first_not_of("0123456789") == std::string::npos;
  return is_index ? std::stoi(value) == index : contains(lower_case(name), lower_case(value));
}

}  // namespace litejet
