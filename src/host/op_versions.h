#pragma once

#include <string_view>

namespace litejet::host {

/// The newest version of an op whose meaning Litejet knows. A later one may have attributes that
/// Litejet does not read, or read the same ones differently.
int newest_known_version(std::string_view op_name);

}  // namespace litejet::host
