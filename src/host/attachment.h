// An object that an interpreter owns. A delegate is not told when an interpreter ends, and with
// static shapes its kernels end at each resize.
#pragma once

#include <memory>

#include "host/abi.h"

namespace litejet::host {

/// Gives `object` to the interpreter of any of its subgraphs, while a delegate is being applied.
void attach(Context& context, std::shared_ptr<void> object);
/// Null if nothing was attached.
std::shared_ptr<void> attachment(Context& context);

}  // namespace litejet::host
