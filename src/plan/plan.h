// Everything needed to run a graph of fixed shapes, short of a device and its memory.
#pragma once

#include <functional>
#include <optional>

#include "base/hash.h"
#include "base/integers.h"
#include "device/device.h"
#include "graph/types.h"
#include "shader/kernel.h"

namespace litejet {

/// Memory that a plan needs, and someone else provides.
struct Slot {
  enum class Kind : uint8_t { Scratch, Input, Output, Weights, Alarm };

  Kind kind = Kind::Scratch;
  int64_t bytes = 0;
  Hash key;                                        ///< Of weights. Equal keys mean equal bytes
  std::function<void(std::span<std::byte>)> pack;  ///< Writes them there. The model must be alive

  Bytes packed() const {
    Bytes weights(static_cast<size_t>(bytes));
    pack(weights);
    return weights;
  }
  /// Kernels may touch all of the aligned words that hold a tensor.
  int64_t padded_bytes() const { return round_up(bytes, shader::kWidestAccess); }
};

/// How slots are arranged in allocations.
struct MemoryRules {
  int64_t alignment = 1;
  int64_t max_block_bytes = 0;
  /// Transfers up to these sizes have a block of their own. The others share the arena.
  int64_t max_separate_upload_bytes = 0;
  int64_t max_separate_download_bytes = 0;
  bool isolates_slots = false;
  bool poisons_scratch = false;
};

struct Plan {
  struct Output {
    Shape shape;
    std::optional<SharedBytes> constant;
    size_t slot = 0;  ///< Unless it is constant. Outputs that are always equal have the same
  };

  /// An output that starts as a copy of an input, which no dispatch reads.
  struct Update {
    size_t input = 0;
    size_t output = 0;
  };

  struct Step {
    std::string schedule;
    std::vector<int> origins;  ///< The model's ops that it computes
  };

  std::vector<Source> sources;
  std::vector<Slot> slots;
  MemoryRules rules;
  std::vector<Dispatch> dispatches;  ///< Each argument is a whole slot, in place of a block
  std::vector<Step> steps;           ///< One for each of their kernels
  std::vector<std::optional<size_t>> inputs;  ///< The slot of each of the graph's, if it is used
  std::vector<Output> outputs;
  std::vector<Update> updates;
  /// They make the updates' copies, where that is needed. Their arguments are pairs: from, to.
  std::vector<Dispatch> copies;
  /// The messages for the last outputs, which are single booleans that must be true.
  std::vector<std::string> checks;

  /// A position counts through the inputs, and then the outputs.
  size_t positions() const { return inputs.size() + outputs.size(); }
  std::optional<size_t> slot_at(size_t position) const {
    if (position < inputs.size()) return inputs[position];
    const Output& output = outputs[position - inputs.size()];
    return output.constant ? std::nullopt : std::optional(output.slot);
  }
};

}  // namespace litejet
