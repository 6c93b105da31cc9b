#pragma once

#include "device/bound_recording.h"
#include "plan/plan.h"

namespace litejet {

/// A plan on a device.
class Executable {
 public:
  Executable(Plan plan, Device& device, Programs programs);

  /// Without its weights and its kernels' code, which the device has by now.
  const Plan& plan() const { return plan_; }

  /// Takes an address for each of the graph's inputs and outputs. Throws if a check fails.
  /// False if a 16-bit float overflowed, and then the inputs are as they were.
  [[nodiscard]] bool run(std::span<const void* const> inputs, std::span<void* const> outputs,
                         Wait wait);

  /// Takes an entry for each of the graph's inputs, then each output. Later runs use those buffers.
  void bind(const BoundBuffers& buffers);

  /// Runs once on zeros, and drops the results.
  void rehearse();
  /// Microseconds for each dispatch.
  std::vector<double> profile() const;

 private:
  Plan plan_;
  Device& device_;
  Programs programs_;
  std::unique_ptr<Recording> recording_;  ///< Null if every output is constant
  std::optional<BoundRecording> bound_;
  std::vector<uint8_t> check_results_;
  std::vector<const void*> device_inputs_;
  std::vector<void*> device_outputs_;
};

}  // namespace litejet
