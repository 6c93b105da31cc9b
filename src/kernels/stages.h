// Operands that pass through shared memory: while one stage is used, the others are on their way.
#pragma once

#include "kernels/elements.h"

namespace litejet::kernels {

struct Stages {
  /// Both are for one vector of 16 bytes, by its position in the stage.
  using Put = std::function<void(const Index&, Values words)>;
  using Get = std::function<Values(const Index&)>;

  int64_t count = 2;  ///< More need `async_copy`
  int64_t vectors = 1;

  int64_t shared_bytes() const { return count * vectors * shader::kWidestAccess; }
  void walk(shader::Builder& builder, int64_t iterations,
            const std::function<void(const Index& iteration, const Put&)>& fetch,
            const std::function<void(const Get&)>& use) const;
};

/// Visits this thread's share of a shape, whose size the work group's must divide.
void share_out(shader::Builder& builder, const Shape& shape,
               const std::function<void(const Index& position, const Coordinates&)>& visit);

}  // namespace litejet::kernels
