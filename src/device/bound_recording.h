// Runs a recording's commands on the caller's buffers.
#pragma once

#include <optional>

#include "device/device.h"

namespace litejet {

/// An entry for each input, then for each output. Those with no buffer stay in host memory.
using BoundBuffers = std::vector<std::optional<Buffer>>;

/// A second recording that borrows the weights and scratch memory of the first, which stays as
/// it is.
class BoundRecording {
 public:
  BoundRecording(Device& device, const Commands& commands, const Programs& programs,
                 const Recording& lender, const BoundBuffers& buffers);

  /// False, with nothing changed, if these buffers need another recording.
  bool try_rebind(const BoundBuffers& buffers);

  /// As Recording's. The addresses of bound tensors are not used.
  bool run(std::span<const void* const> inputs, std::span<void* const> outputs, Wait wait);

  enum class Route : uint8_t {
    Host,
    Direct,  ///< Kernels read or write the buffer itself
    Copied,  ///< By way of the plan's own memory, with one copy on the device
  };

 private:
  const Commands& original_;
  std::vector<Route> routes_;
  std::unique_ptr<Recording> recording_;
  std::vector<const void*> host_inputs_;
  std::vector<void*> host_outputs_;
};

}  // namespace litejet
