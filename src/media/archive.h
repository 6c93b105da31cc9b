#pragma once

#include <string>

#include "base/bytes.h"

namespace litejet::media {

/// A member of the ZIP archive that `whole` ends in, as a model with metadata does.
Bytes packed_file(ByteView whole, const std::string& name);

}  // namespace litejet::media
