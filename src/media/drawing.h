#pragma once

#include "media/detections.h"
#include "validation/picture.h"

namespace litejet::media {

using Colour = std::array<uint8_t, 3>;

/// The palette of PASCAL VOC, in which class 0 is black.
Colour colour_of(size_t class_index);

/// On an RGB picture. The caption goes at the box's top left corner.
void draw_box(validation::Picture& picture, const Detection& box);
void draw_caption(validation::Picture& picture, const Detection& box, const std::string& caption);

}  // namespace litejet::media
