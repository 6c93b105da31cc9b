#pragma once

#include "delegate/managed_buffer.h"
#include "host/abi.h"

namespace litejet {

/// A host whose callers pass each call's tensors in buffers, which Litejet may manage.
class BufferHost : public Interface {
 public:
  /// One of a managed buffer and plain host memory.
  struct Given {
    ManagedBuffer* managed = nullptr;
    void* host = nullptr;
    int64_t bytes = 0;
    host::DataType type = host::DataType::Float32;
  };

  /// Has the buffers that are made for `tensor` be managed ones, of at least its present size.
  /// False if the context is not of this host.
  virtual bool offer(host::Context& context, int tensor) const = 0;
  /// The present call's buffer for an offered tensor whose allocation is `Lent`.
  virtual Given find(host::Context& context, int tensor) const = 0;
};

}  // namespace litejet
