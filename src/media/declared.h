#pragma once

#include "media/meanings.h"

namespace litejet::media {

/// Adds what the model's TFLITE_METADATA says, if it has any. Throws if that is damaged.
Meanings with_declarations(Meanings meanings, const validation::Model& model);

}  // namespace litejet::media
