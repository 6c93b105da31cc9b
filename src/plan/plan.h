// Everything needed to run a graph of fixed shapes, short of a device.
#pragma once

#include <optional>

#include "device/device.h"
#include "graph/types.h"

namespace litejet {

struct Plan {
  struct Output {
    Shape shape;
    std::optional<SharedBytes> constant;  ///< Otherwise it is the next of `commands.outputs`
  };

  struct Step {
    std::string schedule;
    std::vector<int> origins;  ///< The model's ops that it computes
  };

  std::vector<Source> sources;
  Commands commands;
  std::vector<Step> steps;     ///< One for each dispatch
  std::vector<size_t> inputs;  ///< The graph's input for each of `commands.inputs`
  std::vector<Output> outputs;
  /// The messages for the last outputs, which are single booleans that must be true.
  std::vector<std::string> checks;

  int64_t device_bytes() const {
    int64_t total = 0;
    for (const Block& block : commands.blocks) total += block.bytes;
    return total;
  }
};

}  // namespace litejet
