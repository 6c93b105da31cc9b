// Makes a software device pass for another, as the JSON in TEST_DEVICE_PROFILE describes it.
// tests/hosting/profiles/README.md lists the keys.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

namespace device_profile {

/// Every argument and result of a driver's function is an integer or a pointer.
using Word = intptr_t;
using Arguments = std::array<Word, 10>;
using Driver = std::function<Word(const Arguments&)>;

/// Makes one call, with its arguments and its answer changed to suit.
Word call(std::string_view name, const Arguments& arguments, const Driver& driver);

}  // namespace device_profile
