#pragma once

#include <string>

namespace litejet::host {

inline constexpr int kCustomCode = 32;
inline constexpr int kDelegateCode = 51;
inline constexpr int kWhileCode = 119;
inline constexpr int kCallOnceCode = 129;
inline constexpr int kVarHandleCode = 142;
inline constexpr int kReadVariableCode = 143;
inline constexpr int kAssignVariableCode = 144;
inline constexpr int kCompositeCode = 206;

/// The name that the model schema gives a builtin op, such as CONV_2D.
std::string builtin_name(int code);

}  // namespace litejet::host
