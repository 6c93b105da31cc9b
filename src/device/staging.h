// Copies between the host's tensors and the host's side of a recording's blocks.
#pragma once

#include <cstring>

#include "device/device.h"

namespace litejet {

class Staging {
 public:
  explicit Staging(const Commands& commands)
      : inputs_(commands.inputs), outputs_(commands.outputs), blocks_(commands.blocks.size()) {}

  void set_block(size_t block, void* memory) { blocks_.at(block) = static_cast<std::byte*>(memory); }

  void copy_in(std::span<const void* const> tensors) const {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      std::memcpy(address(inputs_[i]), tensors[i], static_cast<size_t>(inputs_[i].bytes));
    }
  }

  void copy_out(std::span<void* const> tensors) const {
    for (size_t i = 0; i < outputs_.size(); ++i) {
      std::memcpy(tensors[i], address(outputs_[i]), static_cast<size_t>(outputs_[i].bytes));
    }
  }

 private:
  std::byte* address(const Region& region) const { return blocks_[region.block] + region.offset; }

  std::vector<Region> inputs_;
  std::vector<Region> outputs_;
  std::vector<std::byte*> blocks_;
};

}  // namespace litejet
