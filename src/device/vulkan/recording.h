#pragma once

#include "device/vulkan/session.h"

namespace litejet::vulkan {

std::unique_ptr<Recording> record(const Session& session, const Commands& commands,
                                  Programs programs);

}  // namespace litejet::vulkan
