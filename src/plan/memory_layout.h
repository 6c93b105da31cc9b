// Fills a plan's slots, for one choice of where its inputs and outputs are.
#pragma once

#include "plan/weight_store.h"

namespace litejet {

/// How an input reaches the kernels, or an output leaves them.
enum class Route : uint8_t {
  None,  ///< It is unused or constant, or an input that is already in its output's buffer
  Host,
  Direct,  ///< Kernels read or write a buffer on the device
  Copied,  ///< The same by way of scratch memory, with one copy on the device
};

struct Filling {
  std::span<const Route> routes;  ///< For each of the plan's positions
  std::span<const Buffer> bound;  ///< For each of those that is direct or copied
  std::span<const Share> shares;  ///< For each slot. An alarm with none is in host memory
  int64_t max_host_write_bytes = 0;
  std::function<Buffer(int64_t bytes)> get_scratch;
};

/// The commands' inputs and outputs are those whose route is the host, in order.
Commands lay_out_memory(const Plan& plan, const Filling& filling);

}  // namespace litejet
