#include "delegate/variables.h"

namespace litejet {

void Variables::add_to(Holdings& holdings) const {
  const std::lock_guard lock(mutex);
  for (const auto& [name, variable] : values) {
    for (const std::shared_ptr<Memory>& memory : {variable.memory, variable.spare}) {
      if (memory) holdings.allocations[memory->buffer().serial] = memory->buffer().bytes;
    }
  }
}

}  // namespace litejet
