#pragma once

#include <string>

#include "base/bytes.h"

namespace litejet::media {

using Labels = std::vector<std::string>;

/// One on each line, without the space around it.
Labels read_labels(ByteView file);

}  // namespace litejet::media
