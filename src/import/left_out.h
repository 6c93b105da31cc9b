// The builtin ops that Litejet does not take, and why. docs/ops.md lists them.
#pragma once

#include <span>
#include <string_view>

namespace litejet::import {

struct LeftOut {
  std::string_view reason;
  std::string_view ops;  ///< Separated by spaces
};

std::span<const LeftOut> left_out();

}  // namespace litejet::import
