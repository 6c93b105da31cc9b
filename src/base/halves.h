#pragma once

#include <span>

namespace litejet {

/// `float_to_half` for each value, with the processor's own instructions where it has them.
void write_halves(std::span<const float> values, void* target);

}  // namespace litejet
