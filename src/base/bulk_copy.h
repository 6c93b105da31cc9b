#pragma once

#include <cstddef>

namespace litejet {

/// memcpy, with other cores' help where the copy is long enough to repay waking them.
void bulk_copy(void* to, const void* from, size_t bytes);

}  // namespace litejet
