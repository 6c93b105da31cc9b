// The attributes of the StableHLO ops that the stock runtime has kernels for.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace litejet::host {

using PerAxis = std::array<int64_t, 8>;

struct AxisList {
  PerAxis values;
  int count;
};

/// Of gather and scatter.
struct WindowAxes {
  AxisList window;
  AxisList dropped;
  AxisList indexed;
  int64_t vector_axis;
};

struct StablehloGatherParams {
  WindowAxes axes;
  PerAxis sizes;
};

struct StablehloScatterParams {
  bool is_sorted;
  WindowAxes axes;
  bool is_unique;
  int subgraph;
};
static_assert(offsetof(StablehloScatterParams, subgraph) == 236);

struct StablehloPadParams {
  PerAxis before;
  PerAxis after;
  PerAxis between;
};

struct StablehloReduceWindowParams {
  PerAxis sizes;
  PerAxis strides;
  PerAxis input_dilations;
  PerAxis dilations;
  std::array<std::array<int64_t, 2>, 8> padding;
  int subgraph;
};

}  // namespace litejet::host
